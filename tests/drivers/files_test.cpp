// Files as users bring them: each gives the right answer, or a refusal whose remedy does.

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

using Words = std::vector<std::string>;

// A word with a dot and a letter at its end is a sample's name.
Words words_of(const std::string& line) {
  Words words;
  std::istringstream stream(line);
  for (std::string word; stream >> word;)
    words.push_back(word.find('.') != std::string::npos && std::isalpha(word.back()) != 0 ? sample_file(word)
                                                                                          : word);
  return words;
}

void check_answer(const std::string& line, const Rows& right = {{1.5}, {2.5}, {3.5}, {4.5}}) {
  CAPTURE(line);
  const Outcome run = run_tegula(words_of(line + " -o -"));
  REQUIRE(run.status == 0);
  CHECK_CONTAINS(run.err, "trust");
  const Rows x = rows_of(read_text(run.out));
  for (std::size_t i = 0; i < right.size(); ++i) CHECK(std::abs(x.at(i).at(0) - right[i][0]) < 1e-6);
}

void check_logdet(const std::string& line, double right) {
  CAPTURE(line);
  CHECK(std::abs(run_tegula(words_of(line + " --json")).json()["logdet"].get<double>() - right) < 1e-6);
}

void check_refusal(const std::string& line, const std::string& remedy) {
  CAPTURE(line);
  check_failure(run_tegula(words_of(line)), 2, remedy);
}

const std::string kernel = " --kernel matern32 --length 0.5 --diagonal 0.01";

}  // namespace

TEST_CASE("a matrix that can be read in two ways is refused, and the flag that the refusal names reads it") {
  for (const auto& [name, remedy] :
       {std::pair<std::string, std::string>{"array_typed_by_rows.mtx", "--format table"},
        {"triplets.txt", "--format triplets"},
        {"triplets_with_size_line.txt", "--format triplets"},
        {"triplets_zero_based.mtx", "--format triplets0"}}) {
    check_refusal("solve " + name, remedy);
    check_answer(fmt::format("solve {} --rhs b.csv {}", name, remedy));
  }
  check_refusal("solve matlab_display_common_factor.txt", ":3: this is Octave's or MATLAB's display");
  check_refusal("solve augmented_A_b.csv",
                "if the last column is b, give --columns 1-4 --rhs FILE --rhs-columns 5");
  check_answer("solve augmented_A_b.csv --columns 1-4 --rhs augmented_A_b.csv --rhs-columns 5");
  check_refusal("logdet A_numeric_labels.csv", "--header yes --columns 2- for labels, or --header no");
  check_logdet("logdet A_numeric_labels.csv --header yes --columns 2-", std::log(56));
  check_logdet("logdet A_numeric_labels.csv --header no", std::log(156));
  check_logdet("logdet octave_sparse_3_entries.txt", std::log(70));
  const auto notes =
      run_tegula(words_of("logdet upper_triangle_marked_general.mtx --json"), 2).json()["notes"];
  CHECK_CONTAINS(notes.at(0).get<std::string>(), "the lower triangle is empty");
}

TEST_CASE("so is a right-hand side") {
  check_refusal("solve A.csv --rhs decimal_comma_b.csv",
                "--rhs-decimal point for two, or --rhs-decimal comma for one");
  check_answer("solve A.csv --rhs decimal_comma_b.csv --rhs-decimal comma", {{1.5572581}, {2.5209677}});
  CHECK(run_tegula(words_of("solve A.csv --rhs decimal_comma_b.csv --rhs-decimal point --json"))
            .json()["right_hand_sides"] == 2);
  check_refusal("solve A3.csv --rhs b_ids_shuffled.csv", ":3: the row numbered 1 follows that numbered 3");
  check_answer("solve A.csv --rhs octave_sparse_b.txt");
}

TEST_CASE("and so are points") {
  constexpr double right = -4.417469;
  const std::string pandas = "kernel pandas_no_index_points.csv --rhs pandas_no_index_y.csv" + kernel;
  check_refusal(pandas, "give --header no or --header yes");
  check_refusal(pandas + " --header yes", "give --rhs-header yes");
  check_logdet(pandas + " --header yes --rhs-header yes", right);
  check_refusal("kernel pandas_no_index_y.csv --rhs pandas_no_index_y.csv" + kernel,
                "--rhs-header yes and --header yes");
  check_refusal("kernel points_with_station_numbers.csv" + kernel,
                "--columns 1,2,3 to take it, or --columns 2,3 to leave it out");
  check_logdet("kernel --columns X,y points_with_station_numbers.csv" + kernel, right);
  check_refusal("kernel points_first_row_damaged.csv" + kernel, ":2: 'about 0.13' is not a number");
}

TEST_CASE("numbers as Julia, MATLAB, NumPy and typesetters print them") {
  check_answer("solve unicode_minus.txt --rhs b.csv", {{-1.5}, {-2.5}, {-3.5}, {-4.5}});
  for (const std::string name :
       {"julia_writedlm_complex.txt", "complex_with_spaces.csv", "numpy_old_plus_minus_complex.txt"})
    check_answer("solve " + name + " --rhs b.csv", {{{2.276933, 0.586594}}, {{1.845095, -0.933116}}});
}

TEST_CASE("standard input takes any format") {
  for (const char* name :
       {"A.csv", "scipy_sparse.npz", "matlab_v5.mat", "petsc_binary.bin", "collection_download.tar.gz"}) {
    CAPTURE(name);
    const Outcome run =
        run_program({"sh", "-c", R"(cat "$1" | "$0" logdet - --json)", TEGULA_PROGRAM, sample_file(name)});
    CHECK(std::abs(run.json()["logdet"].get<double>() - std::log(620)) < 1e-12);
  }
  check_refusal("solve - --rhs -", "only one input");
  check_failure(run_tegula({"solve", "-"}, 2), 2, "only one rank has standard input");
}

TEST_CASE("an output may not replace the file of a named array, or that of standard input") {
  const Scratch scratch;
  const std::string path = scratch.write("a.txt", contents_of(sample_file("octave_sparse.txt")));
  check_failure(run_tegula({"solve", path + ":A", "-o", path}), 2, "would replace");
  check_failure(run_program({"sh", "-c", R"("$0" solve - -o "$1" < "$1")", TEGULA_PROGRAM, path}), 2,
                "would replace");
}

TEST_CASE("a saved factor serves solve, inverse and logdet, on any number of ranks") {
  const Scratch scratch;
  const std::string path = scratch.path("A.factor");
  const auto with_factor = [&](const std::string& line, int ranks = 1) {
    Words words = words_of(line);
    words.push_back(path);
    return run_tegula(words, ranks);
  };
  REQUIRE(with_factor("factor scipy_sparse.npz --ordering rcm --tile 2 -o", 3).status == 0);
  CHECK(std::abs(with_factor("logdet --json").json()["logdet"].get<double>() - std::log(620)) < 1e-12);
  const auto report = with_factor("solve --json", 2).json();
  CHECK((report["reason"] == "as saved" && report["digits"] >= 14 && report["stage_seconds"]["factor"] == 0));
  const Rows x = rows_of(read_text(with_factor("solve --rhs petsc_wide_complex.bin -o -").out));
  CHECK(std::abs(x.at(3).at(0) - ComplexDouble(0, 4.5)) < 1e-14);
  const detail::FileMatrix inverse = read_text(with_factor("inverse --entries pattern -o -").out);
  CHECK(inverse.listed() == 10);
  CHECK(std::abs(inverse(3, 3) - 104.0 / 620) < 1e-15);
  check_failure(with_factor("solve --method lu"), 2, "has been made already");

  const std::string whole = contents_of(path);
  check_failure(with_factor("factor A.csv --method cg -o"), 2, "no factor to save");
  check_failure(with_factor("factor A.csv --method cholesky -o"), 2, "not symmetric");
  CHECK(contents_of(path) == whole);
  scratch.write("A.factor", whole.substr(0, whole.size() - 1));
  check_failure(with_factor("solve", 2), 2, "A.factor: the saved factor is truncated");
  check_failure(run_tegula({"solve", scratch.write("B.factor.gz", gzipped(whole))}), 2,
                "a saved factor; give it");
}

TEST_CASE("the command's manners") {
  for (const Words& words : {Words{"--help"}, {"solve", "--help"}, {"kernel", "--help"}})
    CHECK(run_tegula(words).out.starts_with("Examples:\n  tegula "));
  const std::string help = run_tegula({"solve", "--help"}).out;
  CHECK(std::max(help.find("\n  --rhs "), help.find("\n  -o,")) <
        std::min(help.find("\n  --method"), help.find("\n  --tile")));
  check_refusal("slove A.csv", "did you mean solve?");
  check_refusal("factorize A.csv", "did you mean factor?");
  check_refusal("A.csv", "did you mean tegula solve ");
  check_refusal("solve A.csv b.csv", "give --rhs ");
}

}  // namespace tegula::test
