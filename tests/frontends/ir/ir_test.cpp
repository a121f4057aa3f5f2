// What the IR front end refuses, and the spellings that it takes as the same.
#include <random>

#include "tests/support/mixed_kernel.hpp"
#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

struct BadCase {
  std::string name;
  std::string step;  // T stands for the type of the sketch's small tiles.
  int column;        // Zero if it is not checked.
  std::string message;
};

std::string with_types(const std::string& step) {
  return step.find(" T") == std::string::npos ? step : replaced(step, " T", " !pto.tile_buf<vec, 8x64xf32>");
}

std::string tile(const std::string& type) { return "%t = pto.alloc_tile addr = %at_a : !pto.tile_buf<" + type + "> "; }

// clang-format off
const BadCase kBadCases[] = {
    {"UnknownOp", "  pto.tfrobnicate ins(%a : T)", 3, "the op pto.tfrobnicate is unknown"},
    {"MissingComma", "%s = arith.addi %c0 %c1 : index", 21, "expected ',', found '%c1'"},
    {"Undefined", "%s = arith.addi %c0, %nope : index", 22, "%nope is not defined"},
    {"OutOfScope", "scf.for %i = %c0 to %c1 step %c1 { } %s = arith.addi %i, %i : index", 54, "%i is not defined"},
    {"Redefined", "%c0 = arith.constant 3 : index", 1, "%c0 is already defined"},
    {"WrongType", "%s = arith.addi %c0, %c1 : i32", 17, "%c0 is used as i32, but it is index"},
    {"ConstantTooLarge", "%s = arith.constant 256 : i8", 21, "256 is not a value of type i8"},
    {"UnknownAttribute", "pto.barrier <PIPE_V> {eager = true}", 31, "the attribute eager is unknown"},
    {"UnsupportedValue", "pto.tcvt ins(%a {rmode = #pto<round_mode UP>} : T) outs(%b : T)", 26, "rmode = UP is not supported"},
    {"EventId", "pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID8>]", 37, "EVENT_ID8 is not supported"},
    {"FlagOnAll", "pto.set_flag[<PIPE_ALL>, <PIPE_V>, <EVENT_ID0>]", 14, "PIPE_ALL does not name one pipe"},
    {"BufferIdOnA3", "pto.get_buf[<PIPE_V>, 0]", 1, "a3 has no such op"},
    {"MissingOperand", "pto.tadd ins(%a : T) outs(%b : T)", 1, "the operand src1 is missing"},
    {"ExtraOperand", "pto.tneg ins(%a, %a : T, T) outs(%b : T)", 1, "only 1 of the 2 operands"},
    {"ScalarForTile", "pto.tadd ins(%a, %one : T, f32) outs(%b : T)", 1, "src1 must not be a scalar"},
    {"NamedResult", "%r = pto.barrier <PIPE_V>", 1, "it has 0 results"},
    {"Bf16OnA3", tile("vec, 8x64xbf16") + "pto.tneg ins(%t : !pto.tile_buf<vec, 8x64xbf16>) outs(%t : !pto.tile_buf<vec, 8x64xbf16>)", 0, "on a3 it must be one of"},
    {"MixedTypes", tile("vec, 8x64xi32") + "pto.tneg ins(%a : T) outs(%t : !pto.tile_buf<vec, 8x64xi32>)", 0, "src is f32, but dst is i32"},
    {"ValidShapes", "pto.tneg ins(%a : T) outs(%A : !pto.tile_buf<vec, 16x64xf32>)", 1, "src has 8 valid rows, but dst has 16"},
    {"WrongMemory", tile("mat, 8x64xf32") + "pto.tneg ins(%t : !pto.tile_buf<mat, 8x64xf32>) outs(%a : T)", 0, "mat to vec is not supported"},
    {"NoRowValues", "pto.trowexpandmul ins(%a, %b : T, T) outs(%c : T)", 1, "one col_major column"},
    {"NoPadValue", "pto.tfillpad ins(%a : T) outs(%b : T)", 1, "dst needs a pad value"},
    {"RowNotAligned", tile("vec, 8x5xf32"), 0, "must be a multiple of 32 bytes"},
    {"PartFractal", tile("mat, 8x16xf16, slayout=row_major"), 0, "not a whole number of 16x16 fractals"},
    {"ValidTooLarge", tile("vec, 8x64xf32, valid=9x64"), 0, "valid shape is larger"},
    {"ValidNotGiven", tile("vec, 8x64xf32, valid=?x?"), 1, "must be given exactly when"},
        {"Rank", "%w = pto.partition_view %xv, offsets = [%c0], sizes = [%c8] : !pto.tensor_view<?x?xf32>", 1, "offsets has 1 entries"},
    {"EarlyReturn", "func.return pto.barrier <PIPE_V>", 1, "last op of a function"},
    {"Recursion", "func.call @k(%x, %y) : (!pto.ptr<f32>, !pto.ptr<f32>) -> ()", 1, "@k calls itself"},
    {"GenericForm", "\"pto.barrier\"() : () -> ()", 1, "the attribute pipe is missing"},
    {"OpenString", "pto.barrier <PIPE_V> loc(\"a", 26, "never closed"},
    {"SmartQuote", "pto.barrier <PIPE_V> loc(“a”)", 26, "not printable ASCII"},
};
// clang-format on

class BadIr : public ::testing::TestWithParam<BadCase> {};

TEST_P(BadIr, IsRefusedAtItsPlace) {
  const BadCase& c = GetParam();
  const traces::Report report = Workspace().verify(sketch({with_types(c.step)}));
  ASSERT_EQ(summary(report, kFirstSketchLine), std::vector<std::string>{"invalid-ir 1"}) << as_text(report);
  EXPECT_TRUE(contains(report.findings[0].message, c.message));
  EXPECT_TRUE(c.column == 0 || report.findings[0].locations[0].column == c.column) << as_text(report);
}
INSTANTIATE_TEST_SUITE_P(Steps, BadIr, ::testing::ValuesIn(kBadCases), kByName);

TEST(BadFiles, AreRefusedWithTheCause) {
  const Workspace workspace;
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "module {";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{

           {std::string("PTOBC\0\0\0", 8), "bytecode"},
           {sketch({"%v = pto.vlds %x[%c0] : !pto.ptr<f32> -> !pto.vreg<64xf32>"}), "vlds: a3 has no such op"},
           {sketch({"%v = pto.vmi.load %x[%c0] : !pto.ptr<f32> -> !pto.vmi.vreg<64xf32>"}),
            "vmi.load: a3 has no such op"},
           {"module {", "expected '}', found the end of the file"},
           {"func.func @k() { }", "does not end with a return"},
           {std::string("\xFF\xFEm\0o\0", 6), "UTF-16"},
           {deep, "nest more than"},
           {sketch({}, "a9"), "architecture a9 is unknown"},
           {sketch({with_types("%far = arith.constant 196000 : i64 %t = pto.alloc_tile addr = %far : T")}),
            "does not fit in UB"}}) {
    const traces::Report report = workspace.verify(text);
    EXPECT_EQ(report.status(), traces::Status::Error);
    EXPECT_TRUE(contains(as_text(report), message));
  }
}

TEST(BadFiles, AnEmptyOneIsValidButCannotRun) {
  const Workspace workspace;
  EXPECT_EQ(workspace.verify("").status(), traces::Status::Ok);
  EXPECT_EQ(workspace.check("").status(), traces::Status::Error);
  for (const traces::Report& report : {workspace.verify(""), workspace.check("")})
    EXPECT_TRUE(contains(as_text(report), "no function"));
}

TEST(BadFiles, NoCutOrEditCrashes) {
  const Workspace workspace;
  std::mt19937_64 random(5);
  int refused = 0;
  for (const std::string& whole : {example("double_buffer"), example("matmul"), MixedKernel{}.text()}) {
    for (int trial = 0; trial < 200; ++trial) {
      std::string text = whole;
      const std::size_t at = random() % text.size();
      if (trial % 4 == 0) {
        text.resize(at);
      } else {
        text[at] = "0123456789?%<>{}(),:x- "[random() % 23];
      }
      const traces::Report report =
          workspace.run(text, {.launch = {.limits = {.instructions = 10'000}}, .run = {.no_data = true}});
      for (const sim::Finding& finding : report.findings) ASSERT_GT(finding.locations.at(0).line, 0) << as_text(report);
      refused += static_cast<int>(report.status() == traces::Status::Error);
    }
  }
  EXPECT_GT(refused, 300);
}

TEST(Spellings, GiveTheSameFindingsAtTheSameLines) {
  const Workspace workspace;
  const std::string plain = example("double_buffer_broken");
  const std::vector<std::string> want = summary(workspace.check(plain));
  ASSERT_EQ(want.size(), 1U);
  for (const std::string& text :
       {replaced(plain, "\n", "\r\n"), replaced(plain, "\n", "\r"), "\xEF\xBB\xBF" + plain, replaced(plain, "  ", "\t"),
        replaced(plain, "\n", " // 注释 \"{\n"), replaced(plain, "%side", "%côté"), replaced(plain, ", ", ","),
        replaced(plain, "@silu", "@\"si lu\""), replaced(plain, "!pto.ptr<f32>", "!pto.ptr<f32, gm>"),
        replaced(plain, "<PIPE_V>", "#pto.pipe<PIPE_V>"),
        replaced(plain, "vec, 32x256xf32",
                 "loc=vec, dtype=f32, rows=32, cols=256, v_row=32, v_col=256, blayout=row_major, slayout=none_box, "
                 "fractal=512, pad=0")}) {
    const traces::Report report = workspace.check(text);
    EXPECT_EQ(summary(report), want) << as_text(report);
  }
}

TEST(Locations, AFindingNamesThePlaceThatGeneratedTheOp) {
  const std::string kernel =
      "#early = loc(\"model.py\":12:3)\n" +
      sketch({with_types("pto.tneg ins(%a : T) outs(%b : T) loc(callsite(\"neg\"(#early) at unknown))"),
              with_types("pto.tneg ins(%b : T) outs(%c : T) loc(#late)"), "pto.barrier <PIPE_V> loc(unknown)"},
             "a3", Start::Filled) +
      "#late = loc(fused<\"why\">[\"模型.py\":40:1 to :9, \"x\"])";
  const traces::Report report = Workspace().check(kernel);
  EXPECT_EQ(summary(report), std::vector<std::string>{"race 3 4"});
  EXPECT_TRUE(contains(as_text(report), "model.py:12:3: note:"));
  EXPECT_TRUE(contains(as_text(report), "模型.py:40:1: note:"));
}

}  // namespace
}  // namespace ptosim::testing
