// Cases, data files, and the values that are assumed when none is given.
#include <numeric>

#include "frontends/driver/driver.hpp"
#include "tests/support/workspace.hpp"
#include "traces/report.hpp"

namespace ptosim::testing {
namespace {

using traces::Status;

/// Row by row, y[first + i] = scale * x[first + i] for i below count, over `width` of 8 columns.
const std::string kScaleRows = R"(!tile = !pto.tile_buf<vec, 1x8xf32, valid=1x?>
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<1x?xf32>
func.func @scale_rows(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %scale: f32, %count: index, %width: index, %first: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %rows = arith.constant 3 : index
  %at = arith.constant 0 : i64
  %xv = pto.make_tensor_view %x, shape = [%rows, %c8], strides = [%c8, %c1] : !view
  %yv = pto.make_tensor_view %y, shape = [%rows, %c8], strides = [%c8, %c1] : !view
  %t = pto.alloc_tile addr = %at valid_col = %width : !tile
  %top = arith.index_cast %first : i32 to index
  scf.for %i = %c0 to %count step %c1 {
    %row = arith.addi %top, %i : index
    %xp = pto.partition_view %xv, offsets = [%row, %c0], sizes = [%c1, %width] : !view
    %yp = pto.partition_view %yv, offsets = [%row, %c0], sizes = [%c1, %width] : !view
    pto.tload ins(%xp : !part) outs(%t : !tile)
    pto.tmuls ins(%t, %scale : !tile, f32) outs(%t : !tile)
    pto.tstore ins(%t : !tile) outs(%yp : !part)
  }
  return
}
)";

const std::string kCase = R"({"schema": 1, "kernel": "k.pto", "entry": "scale_rows", "arch": "a3", "block_dim": 1,
 "args": [{"name": "v1", "dtype": "f32", "count": 16, "file": "x.bin"},
          {"name": "v2", "dtype": "f32", "count": 16, "fill": -1},
          {"name": "v3", "dtype": "f32", "value": 0.5},
          {"name": "v4", "dtype": "i64", "value": 2},
          {"name": "v5", "dtype": "i64", "value": 3},
          {"name": "v6", "dtype": "i32", "value": 0}],
 "expect": [{"name": "v2", "file": "golden.bin", "rtol": 0, "atol": 0}]})";

std::vector<float> counting(int count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::string npy(const std::string& dictionary, const std::string& data) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(dictionary.size() + 1) + '\0' + dictionary + "\n" +
         data;
}

class Cases : public ::testing::Test {
 protected:
  Cases() {
    const std::string x = bytes_of(counting(16));
    workspace.write("k.pto", kScaleRows);
    workspace.write("x.bin", x);
    workspace.write("short.bin", x.substr(4));
    workspace.write("x.npy", npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 8), }", x));
    workspace.write("double.npy", npy("{'descr': '<f8', 'fortran_order': False, 'shape': (8,), }", x));
    workspace.write("unordered.npy", npy("{'descr': '<f4', 'shape': (2, 8), }", x));
    workspace.write("cut.npy", npy("{'descr': '<f4', 'fortran_order': False, 'shape': (3, 8), }", x));
    workspace.write("golden.bin", bytes_of<float>({0, 0.5, 1, -1, -1, -1, -1, -1, 4, 4.5, 5, -1, -1, -1, -1, -1}));
  }

  traces::Report run_case(const std::string& text, driver::Request request = {}) {
    request.path = workspace.write("case.json", text);
    return driver::process(request);
  }

  Workspace workspace;
};

TEST_F(Cases, PassHoweverTheyAreSaved) {
  for (const std::string& text : {kCase, "\xEF\xBB\xBF" + replaced(kCase, "\n", "\r\n"), "// note\n" + kCase,
                                  replaced(kCase, "x.bin", "x.npy"), replaced(kCase, "\"value\": 2", "\"value\": 2.0"),
                                  replaced(kCase, "\"golden.bin\"", R"("golden.bin", "shape": [2.0, 8])"),
                                  replaced(kCase, "\"scale_rows\"", "[\"scale_rows\"]")}) {
    const traces::Report report = run_case(text);
    EXPECT_EQ(report.status(), Status::Ok) << as_text(report);
    EXPECT_EQ(report.comparisons.size(), 1U);
    EXPECT_TRUE(report.assumptions.empty());
  }
}

TEST_F(Cases, AnOptionOverridesTheCaseAndAMismatchNamesTheWorstElement) {
  const traces::Report report = run_case(kCase, {.arguments = {.values = {{"scale", "1"}}}});
  EXPECT_EQ(report.status(), Status::Mismatch);
  EXPECT_TRUE(contains(as_text(report), "in 5 of 16 elements; the worst, at index 10, is 10 instead of 5"));
}

TEST_F(Cases, AShortBufferIsFineUntilItIsOverrun) {
  EXPECT_EQ(summary(run_case(kCase, {.arguments = {.values = {{"v4", "3"}}}})),
            (std::vector<std::string>{"out-of-bounds 18", "out-of-bounds 20"}));
}

TEST_F(Cases, FaultsAreLocatedInTheCase) {
  struct Edit {
    std::string from, to, message;
  };
  for (const Edit& edit : std::vector<Edit>{
           {"x.bin", "gone.bin", "case.json:2:55: error: cannot read"},
           {"x.bin", "short.bin", "too short: it holds 60 bytes of data, but 16 elements of f32 take 64"},
           {"golden.bin", "short.bin", "case.json:8:28: error:"},
           {"x.bin", "double.npy", "holds '<f8' elements; expected f32"},
           {"x.bin", "unordered.npy", "has no fortran_order"},
           {"x.bin", "cut.npy", "its shape (3, 8) takes 96"},
           {"k.pto", "gone.pto", "case.json:1:15: error: cannot read"},
           {"\"schema\": 1", "\"schema\": 2", "\"schema\" is 2"},
           {"\"rtol\"", "\"rtoll\"", "case.json:8:50: error: the key \"rtoll\" is unknown"},
           {"\"atol\"", "\"rtol\"", "given twice"},
           {"\"fill\": -1},", "\"fill\": -1}", "case.json:4:11: error: invalid JSON"},
           {"\"f32\", \"count\": 16, \"fill\"", "\"f16\", \"count\": 16, \"fill\"", "v2 is f16 in the case"},
           {"\"value\": 2", "\"value\": 2.5", "2.5 is not a value of v4"},
           {"\"value\": 0}", "\"value\": 5000000000}", "5000000000 is not a value of v6"},
           {"\"value\": 0}", "\"value\": 0}, {}", "the case has 7 arguments, but the kernel takes 6"},
           {"\"fill\": -1", "\"value\": -1", "v2 is a buffer"},
           {"\"block_dim\": 1", "\"block_dim\": 0", "expected a whole number from 1"},
           {"\"v1\"", "\"../v1\"", "with no '/'"},
           {"\"scale_rows\"", "\"other\"", "there is no function other"}}) {
    const traces::Report report = run_case(replaced(kCase, edit.from, edit.to));
    EXPECT_EQ(report.status(), Status::Error) << edit.to;
    EXPECT_TRUE(contains(as_text(report), edit.message));
  }
}

TEST_F(Cases, AnInputIsNeverOverwritten) {
  const std::string before = bytes_of(counting(16));
  workspace.write("v2.bin", before);
  const traces::Report report =
      run_case(replaced(kCase, "\"fill\": -1", "\"file\": \"v2.bin\""), {.output = {.folder = workspace.path(".")}});
  EXPECT_EQ(report.status(), Status::Error);
  EXPECT_EQ(read_file(workspace.path("v2.bin")), before);
}

TEST(Assumed, ScalarsRunTheLoopsAndStayInBounds) {
  const Workspace workspace;
  const traces::Report report = workspace.run(kScaleRows);
  EXPECT_EQ(report.status(), Status::Ok);
  for (const char* line : {"v1 = 24 random f32", "v3 = 1", "v4 = 3", "v5 = 8", "v6 = 0"}) {
    EXPECT_TRUE(contains(as_text(report), std::string("assumed ") + line));
  }
}

TEST(Assumed, AValueThatCannotBeFoundIsAskedFor) {
  const Workspace workspace;
  const std::string kernel = replaced(kScaleRows, "%row = arith.addi %top, %i",
                                      "%far = arith.constant 77777 : index %row = arith.subi %top, %far");
  const traces::Report asked = workspace.run(kernel, {.arguments = {.values = {{"count", "1"}, {"width", "8"}}}});
  EXPECT_EQ(asked.status(), Status::Error);
  EXPECT_TRUE(contains(as_text(asked), "give --arg v6=VALUE"));
  EXPECT_EQ(workspace.run(kernel, {.arguments = {.values = {{"first", "77778"}}}}).status(), Status::Ok);
}

TEST(Assumed, NoValueIsChosenToSkipAFaultyOp) {
  const std::string kernel = replaced(kScaleRows, "%yv, offsets = [%row, %c0]", "%yv, offsets = [%rows, %c0]");
  EXPECT_EQ(summary(Workspace().run(kernel, {.arguments = {.values = {{"width", "8"}}}})),
            std::vector<std::string>{"out-of-bounds 20"});
  EXPECT_TRUE(contains(as_text(Workspace().run(kernel)), "give --arg v5=VALUE"));
}

TEST(Assumed, DataDependsOnTheSeedAndNotOnWhatIsTouched) {
  const Workspace workspace;
  const auto copied = [&](uint64_t seed, const std::string& count) {
    workspace.run(kScaleRows, {.arguments = {.values = {{"count", count}, {"width", "8"}}}, .launch = {.seed = seed}});
    return workspace.output<float>("v2");
  };
  const std::vector<float> three_rows = copied(1, "3");
  ASSERT_EQ(three_rows.size(), 24U);
  EXPECT_EQ(copied(1, "1"), std::vector(three_rows.begin(), three_rows.begin() + 8));
  EXPECT_NE(copied(2, "3"), three_rows);
  EXPECT_TRUE(std::ranges::all_of(three_rows, [](float value) { return std::abs(value) <= 1; }));
}

TEST(BlockIds, BindByNameByValueOrByPlace) {
  const Workspace workspace;
  const std::vector<std::pair<std::string, std::string>> given{
      {"x", workspace.input("x", counting(24))}, {"count", "1"}, {"width", "8"}};
  auto by_value = given;
  by_value.emplace_back("first", "block_idx");
  const std::string unnamed =
      replaced(replaced(kScaleRows, "%first: i32", "%first: i32, %arg6: i32"), "%first", "%arg5");
  for (const auto& [kernel, arguments] : {std::pair{kScaleRows, by_value},
                                          {replaced(kScaleRows, "%first", "%__pypto_spmd_block_idx"), given},
                                          {unnamed, given}}) {
    EXPECT_EQ(workspace.run(kernel, {.arguments = {.values = arguments}, .launch = {.block_dim = 3}}).status(),
              Status::Ok);
    EXPECT_EQ(workspace.output<float>("v2"), counting(24));
  }
}

}  // namespace
}  // namespace ptosim::testing
