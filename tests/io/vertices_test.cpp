#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

Rows vertices_in(std::string_view contents, std::string_view name) {
  return rows_of(read_text(contents, {.role = detail::Role::points}, name));
}

}  // namespace

TEST_CASE("a surface's vertices are read, whatever else its file holds") {
  const Rows expected{{1, 2, 3}, {-4.5, 0, 60}};
  for (const char* obj : {"v 1 2 3\nv -4.5 0 6e1\n",
                          "# made\r\nmtllib a.mtl\r\n\r\nV\t1 2 3 1.0\r\nvn 0 0 1\r\nvt 0 1\r\n v -4.5 0 60 "
                          "1 0 0 # red\r\nf 1 2 1"})
    CHECK(vertices_in(obj, "a.OBJ") == expected);
  for (const char* vert : {"1 2 3\n-4.5 0 60\n", "1 2 3 0 0 1 0 7 2\n\n-4.5 0 60 0 1 0 0 8 2\n",
                           "# MSMS\n#vertex #sphere density probe_r\n 2 9 1.00 1.50\n1 2 3 0 0 1 0 7 2 "
                           "N_LYS_1\n-4.5 0 60 0 1 0 0 8 2 C_LYS_1\n",
                           "A surface\n2\n1 2 3 0 0 1\n-4.5 0 60 0 1 0\n"})
    CHECK(vertices_in(vert, "a.vert") == expected);
  CHECK(vertices_in("1 2 3 0 0 1\n", "a.vert") == Rows{{1, 2, 3}});
}

TEST_CASE("faulty vertices are refused by their line") {
  for (const auto& fault : std::vector<std::array<std::string, 3>>{
           {"v 1 2 3\nv 1 2\n", "a.obj", "2: a vertex needs 3"},
           {"v 1 nan 3\n", "a.obj", "not a finite number"},
           {"v 1,5 2 3\n", "a.obj", "'1,5' is not a number"},
           {"f 1 2 3\n", "a.obj", "no vertices"},
           {"# nothing\n", "a.vert", "no vertices"},
           {"1.5 2 3 0\n4 5 6\n", "a.vert", "2: this row has 3 cells, but others have 4"},
           {"3 9 1.0 1.5\n1 2 3\n4 5 6\n", "a.vert", "promises 3 vertices, but 2 follow"}})
    CHECK_FAILS(InvalidInput, vertices_in(fault[0], fault[1]), fault[2]);
}

}  // namespace tegula::test
