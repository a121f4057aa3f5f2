// Tiles near the end of UB. Each is 16x64 f32, and the ops touch only its valid rows, of 256 bytes each.
#include <fmt/format.h>

#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

struct BoundsCase {
  std::string name;
  std::string arch;
  int address;
  int valid_rows;
  Strings warnings;
  Strings errors;
};

constexpr int kKiB = 1024;

const BoundsCase kBoundsCases[] = {
    {"FitsExactly", "a3", 188 * kKiB, 16, {}, {}},
    {"OnlyItsTypeLeavesUb", "a3", 190 * kKiB, 8, {"out-of-bounds 1 2"}, {}},
    {"OneRowLeavesUb", "a3", 190 * kKiB, 9, {}, {"out-of-bounds 1 2"}},
    {"StartsAtTheEnd", "a3", 192 * kKiB, 0, {}, {"out-of-bounds 1 2"}},
    {"MisalignedToo", "a3", 190 * kKiB + 8, 1, {"out-of-bounds 1 2"}, {"misaligned 1 2"}},
    {"EndsAtTheReservedBytes", "a5", 244 * kKiB, 16, {}, {}},
    {"OnlyItsTypeReachesThem", "a5", 246 * kKiB, 8, {}, {}},
    {"OneRowReachesThem", "a5", 246 * kKiB, 9, {"out-of-bounds 1 2"}, {}},
    {"EndsWithUb", "a5", 252 * kKiB, 16, {"out-of-bounds 1 2"}, {}},
    {"OneRowLeavesA5sUb", "a5", 254 * kKiB, 9, {}, {"out-of-bounds 1 2"}},
};

std::string kernel_of(const BoundsCase& c) {
  const std::string type = fmt::format("!pto.tile_buf<vec, 16x64xf32, valid={}x64>", c.valid_rows);
  const std::string window = fmt::format("!pto.partition_tensor_view<{}x64xf32>", std::max(c.valid_rows, 1));
  Strings steps{fmt::format("%at = arith.constant {} : i64 %t = pto.alloc_tile addr = %at : {}", c.address, type),
                fmt::format("pto.texpands ins(%one : f32) outs(%t : {})", type), "barrier ALL"};
  if (c.valid_rows > 0) {
    steps.push_back(fmt::format(
        "%rows = arith.constant {} : index %w = pto.partition_view %yv, offsets = [%c0, %c0], sizes = [%rows, %c64] : "
        "!pto.tensor_view<?x?xf32> pto.tstore ins(%t : {}) outs(%w : {})",
        c.valid_rows, type, window));
  }
  return sketch(steps, c.arch);
}

class Bounds : public ::testing::TestWithParam<BoundsCase> {};

TEST_P(Bounds, DependOnTheBytesThatOpsTouch) {
  const BoundsCase& c = GetParam();
  const Workspace workspace;
  const traces::Report report = workspace.run(kernel_of(c));
  EXPECT_EQ(summary(report, sim::Severity::Warning, kFirstSketchLine), c.warnings) << as_text(report);
  EXPECT_EQ(summary(report, sim::Severity::Error, kFirstSketchLine), c.errors) << as_text(report);
  if (c.errors.empty()) {
    EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>(64 * c.valid_rows, 1));
  }
}
INSTANTIATE_TEST_SUITE_P(Ub, Bounds, ::testing::ValuesIn(kBoundsCases), kByName);

TEST(ReservedBytes, AreAFactOfTheChipThatADescriptionMayLeaveOut) {
  const Workspace workspace;
  const auto findings_on = [&](const std::string& chip) {
    return summary(workspace.check(kernel_of({"", "a5", 240 * kKiB, 16}),
                                   {.launch = {.chip = workspace.write("chip.json", chip)}}),
                   kFirstSketchLine);
  };
  EXPECT_EQ(findings_on(R"({"schema": 1, "name": "more", "base": "950", "reserved_kib": {"vec": 16}})"),
            Strings{"out-of-bounds 1 2"});
  std::string whole = workspace.command({"chips", "950"}).out;
  const std::size_t start = whole.find("\"reserved_kib\"");
  ASSERT_NE(start, std::string::npos);
  EXPECT_EQ(findings_on(whole.erase(start, whole.find("},", start) + 2 - start)), Strings{});
}

}  // namespace
}  // namespace ptosim::testing
