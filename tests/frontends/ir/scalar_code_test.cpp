// The scalar program: arith, control flow and descriptors, seen through what a kernel stores.
#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

struct ScalarCase {
  std::string name;
  std::string code;  // Defines %r, from the i32 values %p = 7, %q = -2 and %least, and the f32 values %one and %nan.
  float want;
  std::string type = "i32";
};

// clang-format off
const ScalarCase kCases[] = {
    {"addi", "%r = arith.addi %p, %q overflow<nsw> : i32", 5},
    {"addiWraps", "%s = arith.addi %least, %least : i32 %r = arith.addi %s, %p : i32", 7},
    {"subi", "%r = arith.subi %q, %p : i32", -9},
    {"muli", "%r = arith.muli %p, %q : i32", -14},
    {"divsi", "%r = arith.divsi %p, %q : i32", -3},
    {"remsi", "%r = arith.remsi %p, %q : i32", 1},
    {"ceildivsi", "%r = arith.ceildivsi %q, %p : i32", 0},
    {"floordivsi", "%r = arith.floordivsi %p, %q : i32", -4},
    {"divui", "%r = arith.divui %q, %least : i32", 1},
    {"ceildivui", "%r = arith.ceildivui %q, %least : i32", 2},
    {"remui", "%r = arith.remui %q, %p : i32", 2},
    {"leastOverMinusOne", "%l = arith.constant 0x8000000000000000 : i64 %m = arith.constant -1 : i64 %r = arith.divsi %l, %m : i64", -0x1p63F, "i64"},
    {"maxsi", "%r = arith.maxsi %p, %q : i32", 7},
    {"minsi", "%r = arith.minsi %p, %q : i32", -2},
    {"maxui", "%r = arith.maxui %p, %q : i32", -2},
    {"minui", "%r = arith.minui %p, %q : i32", 7},
    {"andi", "%r = arith.andi %p, %q : i32", 6},
    {"ori", "%r = arith.ori %p, %q : i32", -1},
    {"xori", "%r = arith.xori %p, %q : i32", -7},
    {"shli", "%r = arith.shli %q, %p : i32", -256},
    {"shrsi", "%r = arith.shrsi %least, %p : i32", -0x1p24F},
    {"shrui", "%r = arith.shrui %least, %p : i32", 0x1p24F},
    {"signedLess", "%s = arith.cmpi slt, %q, %p : i32 %r = arith.extui %s : i1 to i32", 1},
    {"unsignedLess", "%s = arith.cmpi ult, %q, %p : i32 %r = arith.extui %s : i1 to i32", 0},
    {"select", "%s = arith.constant false %r = arith.select %s, %p, %q : i32", -2},
    {"extsi", "%s = arith.trunci %q : i32 to i8 %r = arith.extsi %s : i8 to i32", -2},
    {"extui", "%s = arith.trunci %q : i32 to i8 %r = arith.extui %s : i8 to i32", 254},
    {"nanKeepsItsBits", "%s = arith.bitcast %q : i32 to f32 %r = arith.bitcast %s : f32 to i32", -2},
    {"signallingHalfKeepsItsBits", "%bits = arith.constant 31745 : i16 %s = arith.bitcast %bits : i16 to f16 %t = arith.bitcast %s : f16 to i16 %r = arith.extsi %t : i16 to i32", 31745},
    {"uitofp", "%r = arith.uitofp %least : i32 to f32", 0x1p31F, "f32"},
    {"fptosi", "%s = arith.constant -2.75e0 : f32 %r = arith.fptosi %s : f32 to i32", -2},
    {"truncf", "%s = arith.constant 257.0 : f32 %t = arith.truncf %s : f32 to bf16 %r = arith.extf %t : bf16 to f32", 256, "f32"},
    {"floatsRoundAtTheirWidth", "%s = arith.constant 16777216.0 : f32 %t = arith.addf %s, %one : f32 %r = arith.subf %t, %s : f32", 0, "f32"},
    {"divf", "%s = arith.sitofp %q : i32 to f32 %t = arith.divf %one, %s fastmath<fast> : f32 %r = arith.mulf %t, %t : f32", 0.25, "f32"},
    {"minimumf", "%s = arith.negf %one : f32 %r = arith.minimumf %one, %s : f32", -1, "f32"},
    {"infinityAsBits", "%r = arith.constant 0xFF800000 : f32", -INFINITY, "f32"},
    {"orderedCompare", "%s = arith.cmpf oge, %nan, %one : f32 %r = arith.extui %s : i1 to i32", 0},
    {"unorderedCompare", "%s = arith.cmpf ult, %nan, %one : f32 %r = arith.extui %s : i1 to i32", 1},
    {"loopCarriesAndSwaps", "%s:2 = scf.for %i = %c1 to %c64 step %c16 iter_args(%u = %p, %v = %q) -> (i32, i32) {"
                            "%t = arith.addi %u, %v : i32 scf.yield %t, %u : i32, i32 } %r = arith.muli %s#0, %s#1 : i32", 29 * 17},
    {"loopThatNeverRuns", "%r = scf.for %i = %p to %q step %p iter_args(%u = %p) -> (i32) : i32 { scf.yield %q : i32 }", 7},
    {"branchYields", "%s = arith.cmpi eq, %p, %q : i32 %r = scf.if %s -> i32 { scf.yield %p : i32 } else { scf.yield %q : i32 }", -2},
    {"call", "%s = func.call @twice(%p) : (i32) -> i32 %r = call @twice(%s) : (i32) -> i32", 28},
    {"validShape", "%t = pto.alloc_tile addr = %at_c valid_row = %c8 valid_col = %c8 : !pto.tile_buf<vec, 8x64xf32, valid=?x?> "
                   "pto.set_validshape %t, %c1, %c16 : !pto.tile_buf<vec, 8x64xf32, valid=?x?> "
                   "%u, %v = pto.get_validshape %t : !pto.tile_buf<vec, 8x64xf32, valid=?x?> "
                   "%s = arith.subi %v, %u : index %r = arith.index_cast %s : index to i32", 15},
    {"blockCount", "%r = pto.get_block_num", 1, "i64"},
};
// clang-format on

std::string kernel_storing(const std::string& code, const std::string& type) {
  return "func.func private @twice(%p: i32) -> i32 { %r = arith.addi %p, %p : i32 return %r : i32 } " +
         sketch({"%p = arith.constant 7 : i32 %q = arith.constant -2 : i32 %least = arith.constant -2147483648 : i32 "
                 "%nan = arith.constant 0x7FC00000 : f32",
                 code, "pto.texpands ins(%r : " + type + ") outs(%a : !pto.tile_buf<vec, 8x64xf32>)", "store a"});
}

class ScalarCode : public ::testing::TestWithParam<ScalarCase> {};

TEST_P(ScalarCode, ComputesTheValue) {
  const Workspace workspace;
  const traces::Report report = workspace.run(kernel_storing(GetParam().code, GetParam().type));
  ASSERT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  EXPECT_EQ(workspace.output<float>("v2").at(0), GetParam().want);
}
INSTANTIATE_TEST_SUITE_P(Ops, ScalarCode, ::testing::ValuesIn(kCases), kByName);

TEST(ScalarFaults, AreLocatedErrors) {
  for (const char* step : {"%r = arith.remui %c1, %c0 : index", "scf.for %i = %c0 to %c8 step %c0 { }",
                           "%t = pto.declare_tile -> !pto.tile_buf<vec, 8x64xf32> "
                           "pto.texpands ins(%one : f32) outs(%t : !pto.tile_buf<vec, 8x64xf32>)"}) {
    EXPECT_EQ(summary(Workspace().check(sketch({step})), kFirstSketchLine), std::vector<std::string>{"invalid-ir 1"});
  }
}

TEST(Descriptors, AReshapedTileSharesItsBytes) {
  const Workspace workspace;
  workspace.run(
      sketch({"load a", "%t = pto.treshape %a : !pto.tile_buf<vec, 8x64xf32> -> !pto.tile_buf<vec, 1x512xi32>",
              "pto.tadds ins(%t, %c1 : !pto.tile_buf<vec, 1x512xi32>, index) outs(%t : !pto.tile_buf<vec, 1x512xi32>)",
              "store a"}),
      {.arguments = {.values = {{"x", "1"}}}});
  EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>(512, 1 + 0x1p-23F));
}

std::string with_both_kinds_of_tile(const std::string& cube_part, const std::string& vector_part) {
  const std::string mat = "!pto.tile_buf<mat, 16x16xf16>";
  const std::string vec = "!pto.tile_buf<vec, 16x16xf16>";
  const auto fill = [](const std::string& type) {
    return "%t" + type.substr(14, 3) + " = pto.alloc_tile addr = %at : " + type +
           " pto.texpands ins(%one : f16) outs(%t" + type.substr(14, 3) + " : " + type + ")";
  };
  return "func.func @k() { %at = arith.constant 0 : i64 %one = arith.constant 1.0 : f16 " +
         replaced(cube_part, "FILL", fill(mat)) + replaced(vector_part, "FILL", fill(vec)) + " return }";
}

TEST(Kinds, SectionsMakeAMixedKernel) {
  const traces::Report report =
      Workspace().run(with_both_kinds_of_tile("pto.section.cube { FILL } ", "pto.section.vector { FILL }"));
  ASSERT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  EXPECT_EQ(report.instructions, 3);
  EXPECT_EQ(report.timeline.value().cores.size(), 3U);
}

TEST(Kinds, AFunctionThatMixesThemRunsOnlyUnderAutoSync) {
  const Workspace workspace;
  const std::string kernel = with_both_kinds_of_tile("FILL ", "FILL");
  EXPECT_EQ(workspace.run(kernel).status(), traces::Status::Ok);
  EXPECT_TRUE(contains(as_text(workspace.check(kernel)), "use --sync auto"));
  EXPECT_EQ(summary(workspace.check(kernel, {.kernel = {.kind = KernelKind::Vector}})),
            std::vector<std::string>{"wrong-core 1"});
}

}  // namespace
}  // namespace ptosim::testing
