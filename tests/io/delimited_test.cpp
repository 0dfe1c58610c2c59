#include "tests/support/reading.hpp"

namespace tegula::test {

TEST_CASE("one table as spreadsheets, R, NumPy, pandas and Fortran write it") {
  check_reads({{4, -1.5}, {-1.5, 250}},
              {"4,-1.5\n-1.5,250\n",
               "4, -1.5,\n-1.5, 250,",
               "4;-1.5\r\n-1.5;250\r\n",
               "4;-1,5\r\n-1,5;250\r\n",
               "4\t-1,5\n-1,5\t250\n",
               "4 -1,5\n-1,5 250\n",
               "4,\"-1,5\"\n\"-1,5\",250\n",
               "\"4\",\"-1.5\"\n\"-1.5\",\"250\"\n",
               "4\t-1.5\r-1.5\t250\r",
               "\uFEFF4,-1.5\n\n,\n-1.5,250\n\n\x1A",
               "sep=;\nStiffness, in N/m;\n;\na;b\n4;-1.5\n-1.5;250\n;\n",
               "4 \u22121.5\n\u22121.5 2500e\u22121\n",
               "2 by 2 matrix\n4 -1.5\n-1.5 250\n",
               ",,\n,4,-1.5\n,-1.5,250\n",
               "\"V1\",\"V2\"\n4,-1.5\n-1.5,250\n",
               "\"1\",\"2\"\n4,-1.5\n-1.5,250\n",
               "\"\",\"V1\",\"V2\"\n\"1\",4,-1.5\n\"2\",-1.5,250\n",
               "\"\";\"1\";\"2\"\n\"1\";4;-1,5\n\"2\";-1,5;250\n",
               "\"V1\" \"V2\"\n\"1\" 4 -1.5\n\"2\" -1.5 250\n",
               ",10,20\n10,4,-1.5\n20,-1.5,250\n",
               "2\n4 -1.5\n-1.5 250\n",
               "4 -1.5 # first\n-1.5 250\n",
               "4 -1.5 ! first\n-1.5 250 ! second\n",
               "     [,1]  [,2]\n[1,]  4.0  -1.5\n[2,] -1.5 250.0\n",
               ",0,1\n0,4,-1.5\n1,-1.5,250\n",
               "\t0\t1\n0\t4\t-1.5\n1\t-1.5\t250\n",
               ",1,2\nx,4,-1.5\ny,-1.5,250\n",
               ",a,b\n2020-01-01,4,-1.5\n2020-02,-1.5,250\n",
               "time,a,b\n2020-01-01 00:00:00+01:00,4,-1.5\n1:1001,-1.5,250\n",
               "31.01.2020;4;-1,5\n1/2/2020 9:30;-1,5;250\n",
               " 4.0000E+00-1.5000E+00\n-1.5000D+00 2.5000D+02\n",
               "ID,a,b\n7,4,-1.5\n9,-1.5,250\n",
               "name,a,b\n\"left, \"\"top\"\"\",4,-1.5\nrow 2,-1.5,250\n",
               "# a b\n4.000000000000000000e+00 -1.500000000000000000e+00\n-1.5e+00 2.5e+02\n",
               "   0.4000D+01  -0.1500d+01\n  -1.5E0   0.2500+003\n"});
}

TEST_CASE("complex tables") {
  using C = ComplexDouble;
  check_reads(
      {{4, C(1, -0.002)}, {C(0, 2), C(-1, 0)}},
      {" (4+0j)  (1.0e+00-2.0e-03j)\n (0+2j)  (-1+0j)\n", "4 1.0e+00-2.0e-03j\n2j -1\n",
       "4,1-2e-3i\n2i,-1+0i\n", "4;1-0,002i\n0+2i;-1\n", " (4.0,0.0) (1.0, -2.0D-3)\n (0.0,2.0) (-1.0,0.0)\n",
       "4 + 0i   1.0 - 0.002i\n0 + 2i  -1 + 0i\n", "(4,0),(1,-0.002)\n(0,2),(-1,0)\n"});
}

TEST_CASE("single columns and single entries") {
  check_reads({{1}, {2.5}, {3}}, {"1\n2.5\n3\n", "load\n1\n2.5\n3\n", "Load case 2\nb\n1\n2.5\n3\n",
                                  "1;\n2,5;\n3;\n", "\"\",\"x\"\n\"1\",1\n\"2\",2.5\n\"3\",3\n",
                                  ",0\n0,1\n1,2.5\n2,3\n", "\"x\"\n\"1\" 1\n\"2\" 2.5\n\"3\" 3\n"});
  check_reads({{4}}, {"4", "Case 2\n4\n", ",0\n0,4\n"});
  check_reads({{1, 5}, {2, 5}}, {"1,5\n2,5\n", "b1,b2\n1,5\n2,5\n", "Two loads\n\nb1,b2\n1,5\n2,5\n"});
  CHECK(rows_of(read_text("Title\n1,5\n2,5\n", {.role = detail::Role::square})) == Rows{{1, 5}, {2, 5}});
  CHECK(rows_of(read_text("V1 V2\n1 4 1\n2 1 3\n", {.role = detail::Role::square})) == Rows{{4, 1}, {1, 3}});
  CHECK(read_text("id,b\n7,1.5\n9,2").notes ==
        std::vector<std::string>{"line 1, 'id,b', is taken as a title or header",
                                 "the first column is taken as row names",
                                 "the last line has no line end, so its last number may be cut short"});
  CHECK(rows_of(read_text("1,5\n2\n2,125\n", {.decimal_comma = true})) == Rows{{1.5}, {2}, {2.125}});
  CHECK(read_text("4;1,5\n1,5;3\n").decimal_comma);
}

TEST_CASE("a row whose name starts as a comment does is not dropped") {
  check_reads({{1, 2}, {3, 4}},
              {"#run,0,1\nname,x,y\nred,1,2\n# blue,5,6\n#note\n\"#ff0000\",3,4\n", "1,2\n#5,6\n3,4\n"});
  std::string many = "name,x,y\n";
  for (int k = 0; k < 100; ++k) many += "red,1,2\n";
  check_refuses({{"name,x,y\n#12,1,2\nA7,3,4\n", ":2: this could be a comment, or the row named '#12'"},
                 {many + "%CO2,3,4\n", ":102: this could be a comment"}});
}

TEST_CASE("faults and doubts in a table name their line") {
  check_refuses({{"", "the file is empty"},
                 {"\n\n# nothing\n", "holds no numbers"},
                 {"alpha,beta\ngamma,delta\n", "no line is a row of numbers"},
                 {"1,2,3\n4,5\n6,7,8\n", ":2: this row has 2 cells, but others have 3"},
                 {"1,2\n4,5,6\n7,8,9\n", ":1: this row has 2 cells"},
                 {"1,2,3\n4,5,6\n7,8", ":3: this row has 2 cells"},
                 {"1,x,3\n4,5,6\n7,8,9\n", ":1: 'x' is not a number"},
                 {"x,2,3\n4,5,6\n7,8,9\n", ":1: 'x' is not a number"},
                 {"1,2,3\n4,,6\n7,8,9\n", ":2: cell 2 is empty"},
                 {",2,7\n4,5,6\n7,8,9\n", ":1: cell 1 is empty"},
                 {"a,b,c\n,2,1\n2,5,0\n1,0,9\n", ":2: cell 1 is empty"},
                 {",1\n,2\n3,4\n", ":3: cell 1 is empty in other rows"},
                 {"1,2\r\nNA,4\r\n", ":2: 'NA' is not a finite number"},
                 {"1;2\n#DIV/0!;4\n", ":2: '#DIV/0!' is not a finite number"},
                 {"nan 2\n3 4\n", ":1: 'nan' is not a finite number"},
                 {"1 2\n3 Inf\n", ":2: 'Inf' is not a finite number"},
                 {"1\t1,234\n1,234\t5\n", ":1: '1,234' could have a decimal comma or a thousands separator"},
                 {"1.5;2,5\n3;4\n", "use one decimal mark"},
                 {"b\n1,5\n2,25\n", ":2: '1,5' could be two numbers"},
                 {"Loads\n1,1.5\n2,2.5\n", ":1: this could be a title, or a header"},
                 {"******** 7\n******** 8\n", "'********' is not a number"},
                 {"$1.50,7\n$2.50,8\n", "is not a number"},
                 {"1/2,7\n1/3,8\n", "is not a number"},
                 {"1.5x\n2.5\n3.5\n", ":1: '1.5x' is not a number"},
                 {"b\n1.5\n\"\"\n2.5\n", ":3: this row has 0 cells"},
                 {"1,5\n2,05\n", ":2: '2,05' could be two numbers"},
                 {"1,2\n3,4\nTotal,6\n", ":3: 'Total' is not a number"},
                 {std::string("\xFF\xFE"
                              "1\0,\0"
                              "2\0",
                              7),
                  "truncated or damaged"}});
}

TEST_CASE("plain numbers need no flag, unless they could be something else") {
  using detail::Role;
  const auto rows = [](Role role, const char* text, const FileForm& form = {}) {
    return rows_of(read_text(text, {.role = role, .rows = 4, .form = form}));
  };
  for (const char* text : {"1 2\n2 1\n", "0,1\n1,0\n", "Matrix 1\n4 1\n1 3\n", "4,1,2\n1,5,3\n2,3,6\n",
                           "2 1 2\n3 2 5\n1 3 7\n", "1,2,3\n4,5,6\n7,8,10\n"}) {
    CAPTURE(text);
    CHECK(rows(Role::square, text).size() == rows(Role::square, text)[0].size());
  }
  for (const char* text : {"1,0,0\n0,1,0\n0,0,1\n0,0,0\n", "1,2.5\n2,3\n3,1\n4,7\n", "1 2\n2 3\n3 1\n4 7\n",
                           "a,b\n1,5\n2,6\n3,7\n4,8\n"})
    CHECK(rows(Role::vectors, text).size() == 4);
  for (const char* text : {"0,1\n1,1\n2,5\n", "0.0,1.0\n0.5,0.2\n0.7,0.3\n", "1 1 0.5\n2 1 0.7\n1 2 0.1\n"})
    CHECK(rows(Role::points, text).size() == 3);

  CHECK_FAILS(InvalidInput, rows(Role::square, "0,5,6\n5,4,1\n6,1,4\n"), "could be labels or entries");
  CHECK_FAILS(InvalidInput, rows(Role::vectors, "-8,75\n1,5E-3\n3,5\n4,25\n"),
              ":1: '-8,75' could be two numbers");
  CHECK_FAILS(InvalidInput, rows(Role::vectors, "8,75\n19\n3,5\n4,25\n"), "if the commas are decimal marks");
  for (const char* text :
       {"a 1,25\nb 2,5\nc 3,5\nd 4,5\n", "\"a\" 1,25\n\"b\" 2,5\n\"c\" 3,5\n\"d\" 4,5\n"}) {
    CHECK_FAILS(InvalidInput, rows(Role::vectors, text), "one with a decimal comma");
    CHECK(rows(Role::vectors, text, {.decimal = DecimalMark::comma}) == Rows{{1.25}, {2.5}, {3.5}, {4.5}});
  }
  CHECK_FAILS(InvalidInput, rows(Role::vectors, "1,5+2i\n2,5+1i\n3,5-1i\n4,5+1i\n"),
              "one with a decimal comma");
  const char* parts = "1 +2i\n3 -4i\n5 +6i\n7 +0i\n";
  CHECK_FAILS(InvalidInput, rows(Role::vectors, parts), "could be one complex number");
  CHECK(rows(Role::vectors, parts, {.columns = {"1-"}})[0] == Rows{{1, {0, 2}}}[0]);
  const char* grouped = "1 500,5\n-12 250,25\n3 125\n4 000,75\n";
  CHECK_FAILS(InvalidInput, rows(Role::vectors, grouped), "spaces between its thousands");
  CHECK(rows(Role::vectors, grouped, {.columns = {"1-"}})[1] == Rows{{-12, 250.25}}[0]);
  for (const char* text : {"1 500\n2 250\n3 125\n4 750\n", "1 500,5\n2 25,5\n3 125\n4 750\n"})
    CHECK(rows(Role::vectors, text)[0].size() == 2);
  CHECK_FAILS(InvalidInput, rows(Role::vectors, "Common scale factor is 1000\n1\n2\n3\n4\n"),
              "common factor");
  CHECK_FAILS(InvalidInput, rows(Role::square, "row,col,value\n1,1,4\n1,2,1\n2,2,5\n3,3,7\n"),
              "a row, a column and a value");
  CHECK_FAILS(InvalidInput, rows(Role::points, "x,y\n0.5,\n0.7,\n0.1,\n"),
              "column 2 has a name but no numbers");
  const char* triplets = "1 1 8.5\n2 1 19\n3 1 32.5\n4 1 42\n";
  CHECK_FAILS(InvalidInput, rows(Role::vectors, triplets), "could be three columns");
  CHECK(rows(Role::vectors, triplets, {.format = FileFormat::table})[3] == Rows{{4, 1, 42}}[0]);
  CHECK(rows(Role::vectors, "2 1 19\n", {.format = FileFormat::triplets}) == Rows{{0}, {19}, {0}, {0}});
  CHECK(rows(Role::points, "0\n0.5\n0.7\n").size() == 3);
  CHECK_FAILS(InvalidInput, rows(Role::points, "0.5 101\n0.7 102\n0.1 103\n"), "column 2 counts up");
  CHECK_FAILS(InvalidInput, rows(Role::points, "about 0.13\n0.5\n0.7\n"), ":1: this row has 2 cells");
  CHECK_FAILS(InvalidInput, rows(Role::points, "x\nabout 1\n0.5\n0.7\n"), ":2: this row has 2 cells");
}

TEST_CASE("the form says what a table is") {
  const auto rows = [](const char* text, const FileForm& form) {
    return rows_of(read_text(text, {.form = form}));
  };
  const char* stations = "Stations\nid;name;x;y;remark\n7;Ash Hill;1,5;2;\n3;Elm;3;4,5;moved\n5;Oak;5;6;\n";
  CHECK_FAILS(InvalidInput, rows(stations, {}), "column 2 holds text");
  CHECK(rows(stations, {.columns = {"Y", "3"}}) == Rows{{2, 1.5}, {4.5, 3}, {6, 5}});
  CHECK_FAILS(InvalidInput, rows(stations, {.columns = {"z"}}), "the header has id, name, x, y, remark");
  CHECK_FAILS(InvalidInput, rows(stations, {.columns = {"0"}}), "numbered from 1 to 5");
  CHECK_FAILS(InvalidInput, rows(stations, {.columns = {"3-4", "x"}}), "column 3 is asked for twice");

  const char* years = "x,2020,1,y\n0.5,7,8,9\n1.5,4,5,6\n";
  CHECK(rows(years, {.header = true, .columns = {"2020", "1-1", "4"}}) == Rows{{7, 0.5, 9}, {4, 1.5, 6}});
  CHECK_FAILS(InvalidInput, rows(years, {.header = true, .columns = {"1"}}),
              "give 1-1 for the first, or 3-3");
  for (const char* table : {"a,b,c\n1,,2\n1,3,4\n", "a,b,c\n1,TRUE,2\n1,FALSE,4\n"}) {
    CHECK_THROWS_WITH(rows(table, {.columns = {"a", "b"}}),
                      Catch::Contains(":2: ") && !Catch::Contains("title"));
  }
  CHECK(rows("A title\n10,20,30\n1,2,3\n", {.header = true}) == Rows{{1, 2, 3}});
  CHECK_FAILS(InvalidInput, rows("a,b\n1,2\n", {.header = false}), "'a' is not a number");
  CHECK(rows("1,234\n2\n", {.decimal = DecimalMark::comma}) == Rows{{1.234}, {2}});
  CHECK_FAILS(InvalidInput, rows("1.234\n2\n", {.decimal = DecimalMark::comma}), "has a point");
  CHECK_FAILS(InvalidInput, rows("1,5;2\n", {.decimal = DecimalMark::point}), "has a comma");
}

TEST_CASE("the line with a column's name is the header, and the other columns show the decimal mark") {
  const auto read = [](const std::string& text, DecimalMark mark = DecimalMark::automatic) {
    return read_text(text, {.form = {.columns = {"x", "h"}, .decimal = mark}});
  };
  for (const std::string head : {"x,Na,h", "x,2020,H", "# x,y,h", "#x,y,h", "Heights\nx,y,h\nm,m,m"}) {
    CAPTURE(head);
    CHECK(rows_of(read(head + "\n1,2,3\n4,5,6\n7,8,9\n")) == Rows{{1, 3}, {4, 6}, {7, 9}});
  }
  CHECK(read("#,x,h\n1,2,3\n4,5,6\n").column_names == std::vector<std::string>{"x", "h"});
  CHECK_FAILS(InvalidInput, read("town,x,h\nAtlantis,,\nAsh,1,2\nElm,3,4\n"), ":2: cell 2 is empty");
  CHECK_FAILS(InvalidInput, read("town,x,h\nAsh,1,2\n\"Elm\nEnd\",3,4\nOak,5,6\n"),
              ":3: a quote is not closed");
  const std::string german = "x;y;h\n1;47,1;1.250\n2;47,2;980\n";
  CHECK_FAILS(InvalidInput, read(german), "'1.250' could have a thousands separator");
  CHECK(read(german, DecimalMark::point)(0, 1) == 1.25);
  CHECK(read(german + "3;47,3;0.5\n")(0, 1) == 1.25);
}

TEST_CASE("triplets") {
  const auto rows = [](const char* text, FileForm form = {.format = FileFormat::triplets}) {
    return rows_of(read_text(text, {.role = detail::Role::square, .form = std::move(form)}));
  };
  for (const char* text :
       {"2 1 5\n1 1 1\n1 1 3\n", "i,j,v\n1,1,4\n2,1,5\n", "2 2\n1 1 4\n2 1 5\n", "2 2 2\n1 1 4\n2 1 5\n",
        "row,col,value\n1,1,4\n2,1,5\n", "row,col,re,im\n1,1,4,0\n2,1,5,0\n",
        ",row,col,data\n0,1,1,4\n1,2,1,5\n", "1.0e+00 1.0e+00 4\n2.0e+00 1.0e+00 5\n"}) {
    CAPTURE(text);
    CHECK(rows(text, {.format = FileFormat::triplets,
                      .header = text[2] == '1' ? std::optional(false) : std::nullopt}) ==
          Rows{{4, 0}, {5, 0}});
  }
  CHECK(rows("0 0 1 -2\n", {.format = FileFormat::triplets_from_0}) == Rows{{{1, -2}}});
  CHECK(rows("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n1 0 3\n",
             {.format = FileFormat::triplets_from_0}) == Rows{{0, 3}, {3, 0}});
  CHECK_FAILS(InvalidInput, rows("2 2 3\n1 1 4\n2 1 5\n"), "3 entries are announced and 2 follow");
  CHECK_FAILS(InvalidInput, rows("0 0 4\n"), "if the file counts from 0");
  CHECK_FAILS(InvalidInput, rows("1 1 4\n1.5 2 4\n"), "entry 2 has the row index 1.5");
}

TEST_CASE("a line or a table past the limits is refused") {
  CHECK_FAILS(InvalidInput, read_text(gzipped(std::string((64 << 20) + 1, '1'))), "longer than 64 MiB");
  CHECK_FAILS(OutOfResources, read_text("1,2\n3,4\n5,6\n", {.available_bytes = 40}), "does not fit");
}

}  // namespace tegula::test
