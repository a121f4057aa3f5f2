// What needs no flag or barrier on A3: chains of long vector ops, and a scalar read whose value has been used.
#include <fmt/format.h>

#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

const std::string kLong = "!pto.tile_buf<vec, 16x64xf32>";
const std::string kShort = "!pto.tile_buf<vec, 8x64xf32>";
const std::string kTileC = "tile C 16384";

std::string add(const std::string& a, const std::string& b, const std::string& sum) {
  return fmt::format("pto.tadd ins(%{1}, %{2} : {0}, {0}) outs(%{3} : {0})", kLong, a, b, sum);
}

/// Converts between a long tile and one of half its bytes at an address.
std::string convert(const std::string& tile, int address, bool narrows) {
  const std::string half = fmt::format("%half{} : !pto.tile_buf<vec, 16x64xf16>", tile);
  const std::string full = fmt::format("%{} : {}", tile, kLong);
  return fmt::format(
      "%at_half{0} = arith.constant {1} : i64 %half{0} = pto.alloc_tile addr = %at_half{0} : "
      "!pto.tile_buf<vec, 16x64xf16> pto.tcvt ins({2}) outs({3})",
      tile, address, narrows ? full : half, narrows ? half : full);
}

/// Spreads the first row of B over C.
const std::string kSpread = fmt::format("pto.tcolexpand ins(%B : {0}) outs(%C : {0})", kLong);

/// Adds the first row of A to each row of B.
const std::string kAddRow = fmt::format("pto.tcolexpandadd ins(%B, %A : {0}, {0}) outs(%B : {0})", kLong);

// A lies at 8192, and B at 12288.
// clang-format off
const SyncCase kChains[] = {
    {"BackIntoTheFirstSource", {"neg A B", "neg B A"}, {}},
    {"ThroughAThirdTile", {kTileC, "neg A B", "neg B C", "neg C A"}, {}},
    {"OverTheFirstResult", {kTileC, "fill B", "neg B C", "neg C B"}, {}},
    {"ThroughEitherSource", {kTileC, "neg A C", add("B", "C", "A")}, {}},
    {"ThroughALongLoop", {"neg A B", "for 1000", "neg B B", "end", "neg B A"}, {}},
    {"TwoChainsInTurn", {kTileC, "tile D 20480", "fill C", "for 500", "neg A B", "neg C D", "neg B A", "neg D C", "end"}, {}},
    {"ShortTiles", {"neg a b", "neg b a"}, {"race 1 2"}},
    {"LastOpOutsideTheChain", {"neg A B", "neg B B", "fill A"}, {"race 1 3"}},
    {"ReaderOutsideTheChain", {kTileC, "neg A C", "neg A B", "neg B A"}, {"race 2 4"}},
    {"EarlierTripOutsideTheChain",
     {kTileC, "for 2", "%offset = arith.muli %i, %c1024 : index %bytes = arith.index_cast %offset : index to i64 %four = arith.constant 4 : i64 "
      "%step = arith.muli %bytes, %four : i64 %at = arith.addi %at_B, %step : i64 %T = pto.alloc_tile addr = %at : " + kLong,
      "neg A T", "end", "neg C A"}, {"race 4 6"}},
    {"LinkThatWasOverwritten", {"neg A B", "fill B", "neg B A"}, {"race 1 2", "race 1 3"}},
    {"DistantOpThatIsNotElementWise", {kTileC, "neg A B", kSpread, "neg C A"}, {}},
    {"DistantOpThatNeedsNoResult", {kTileC, "neg A B", "fill C", "neg C A"}, {"race 2 4"}},
    {"RepeatedSource", {kAddRow, "neg B A"}, {"race 1 2"}},
    {"ShiftedDown", {"tile D 7936", "neg A B", "neg B D"}, {}},
    {"ShiftedUp", {"tile D 8448", kTileC, "neg A C", "neg C D"}, {"race 3 4"}},
    {"NarrowedIntoTheFirstHalf", {"neg A B", convert("B", 8192, true)}, {}},
    {"NarrowedIntoTheSecondHalf", {"neg A B", convert("B", 10240, true)}, {"race 1 2"}},
    {"WidenedOverTheFirstHalf", {convert("B", 8192, false), "neg B A"}, {"race 1 2"}},
    {"WidenedOverTheSecondHalf", {convert("B", 10240, false), "neg B A"}, {}},
    {"AnotherPipeWaitsForTheEnd", {"neg A B", "set V MTE3 0", "wait V MTE3 0", "neg B A", "store A"}, {"race 4 5"}},
};
// clang-format on
INSTANTIATE_TEST_SUITE_P(Chains, Sync, ::testing::ValuesIn(kChains), kByName);

std::string get(const std::string& value, const std::string& tile = "a") {
  return fmt::format("%{} = pto.tgetval ins(%{}, %c0 : {}, index) outs : f32", value, tile, kShort);
}

std::string fill_with(const std::string& value, const std::string& tile) {
  return fmt::format("pto.texpands ins(%{} : f32) outs(%{} : {})", value, tile, kShort);
}

const std::string kRowOfIt =
    "%whole = arith.fptosi %e : f32 to i32 %row = arith.index_cast %whole : i32 to index "
    "%w = pto.partition_view %xv, offsets = [%row, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32>";
const std::string kLoadThere = "pto.tload ins(%w : !pto.partition_tensor_view<8x64xf32>) outs(%a : " + kShort + ")";

/// A loop whose body reads %e, and which yields one value.
std::string carrying(const std::string& yielded) {
  return fmt::format(
      "%last, %before = scf.for %n = %c0 to %c8 step %c1 iter_args(%new = %one, %old = %one) -> (f32, f32) {{ {} "
      "%sum = arith.addf %new, %e : f32 scf.yield %sum, %new : f32, f32 }} {}",
      get("e"), fill_with(yielded, "b"));
}

// clang-format off
const SyncCase kReads[] = {
    {"Unused", {get("e"), "fill b", "load a"}, {"race 1 3"}},
    {"UsedOnlyByScalarCode", {get("e"), "%twice = arith.addf %e, %e : f32", "load a"}, {"race 1 3"}},
    {"TakenByTheOpThatOverwritesIt", {get("e"), fill_with("e", "a")}, {}},
    {"TakenOnAnotherPipe", {get("e"), "%twice = arith.addf %e, %e : f32", fill_with("twice", "b"), "load a"}, {}},
    {"TakenTooLate", {get("e"), "load a", fill_with("e", "b")}, {"race 1 2"}},
    {"TakenAsAnAddress", {get("e"), kRowOfIt, kLoadThere}, {}},
    {"TakenByABranch", {get("e"), "%is = arith.cmpf oeq, %e, %one : f32 scf.if %is {", "load a", "scf.yield }"}, {}},
    {"TakenInABranchThatDoesNotRun", {get("e"), "for 0", fill_with("e", "b"), "end", "load a"}, {"race 1 5"}},
    {"TakenByAScalarStore", {get("e"), "pto.store_scalar %e, %y[%c0] : !pto.ptr<f32>, f32", "load a"}, {}},
    {"CarriedOutOfALoop", {carrying("last"), "load a"}, {}},
    {"CarriedFromTheTripBefore", {carrying("before"), "load a"}, {"race 1 2"}},
    {"ALaterReadIsNotOver", {get("e"), get("f", "c"), fill_with("e", "b"), "load c"}, {"race 2 4"}},
    {"AnEarlierWriteIsNotOver", {"poke c", get("e"), fill_with("e", "b"), "store c"}, {"race 1 4"}},
    {"OfGm", {"%e = pto.load_scalar %y[%c0] : !pto.ptr<f32> -> f32", fill_with("e", "b"), "store a"}, {}},
    {"ForAnotherCore", {"block 0", "%e = pto.load_scalar %y[%c0] : !pto.ptr<f32> -> f32", fill_with("e", "b"), "end",
                        "xset V 1 0", "xwait 1", "block 1", "store a", "end"}, {}, "a3", 2},
};
// clang-format on
INSTANTIATE_TEST_SUITE_P(ScalarReads, Sync, ::testing::ValuesIn(kReads), kByName);

TEST(VectorChains, KeepTheirBytesUnderEverySchedule) {
  const Workspace workspace;
  const std::string kernel = sketch({"load A", "barrier ALL", "neg A B", add("B", "B", "A"), "barrier ALL", "store A"});
  for (const sim::Schedule schedule : {sim::Schedule::Lazy, sim::Schedule::Random}) {
    EXPECT_EQ(summary(workspace.run(kernel, {.arguments = {.values = {{"x", "3"}}}, .launch = {.schedule = schedule}})),
              Strings{});
    EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>(1024, -6));
  }
}

}  // namespace
}  // namespace ptosim::testing
