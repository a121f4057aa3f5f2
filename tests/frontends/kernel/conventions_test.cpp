// What is inferred of the arguments that nobody gave. The expected values are those of the table in docs/cli.md.
#include "frontends/kernel/conventions.hpp"

#include <fmt/format.h>

#include "frontends/ir/compile.hpp"
#include "frontends/ir/ir_kernel.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

struct ConventionCase {
  std::string name;
  std::string parameters;
  std::string body;
  int block_dim = 1;
  std::vector<std::string> inferred;  // For each parameter, its core value or nothing.
  std::optional<std::size_t> given;
};

const ConventionCase kConventionCases[] = {
    {"PyptoNames", "%n: i32, %__pypto_spmd_block_num: i32", "", 1, {"", "block_num"}},
    {"AnUnknownPyptoName", "%__pypto_spmd_other: i32", "", 4, {""}},
    {"AGivenPyptoName", "%__pypto_spmd_block_idx: i32", "", 4, {""}, 0},
    {"TrailingIds", "%arg0: i32, %arg1: i32, %arg2: i32", "", 4, {"", "block_idx", "block_num"}},
    {"TrailingIdsOnOneBlock", "%arg0: i32, %arg1: i32", "", 1, {"", ""}},
    {"TrailingIdsWithNames", "%rows: i32, %cols: i32", "", 4, {"", ""}},
    {"TrailingIdsOfAnotherType", "%arg0: index, %arg1: index", "", 4, {"", ""}},
    {"TrailingIdsBesideTheOp", "%arg0: i32, %arg1: i32", "%block = pto.get_block_idx", 4, {"", ""}},
    {"TrailingIdsOfWhichOneIsGiven", "%arg0: i32, %arg1: i32", "", 4, {"", ""}, 1},
};

class Conventions : public ::testing::TestWithParam<ConventionCase> {};

TEST_P(Conventions, GiveEachParameterItsCoreValue) {
  const ConventionCase& c = GetParam();
  const std::string text = fmt::format("func.func @k({}) {{\n{}\nreturn\n}}", c.parameters, c.body);
  const std::shared_ptr<Kernel> kernel = ir::kernel_file(ir::compile(text, "k.pto", std::nullopt))->only_kernel();
  std::vector<ArgumentRole> roles(kernel->parameters().size());
  if (c.given) roles[*c.given].is_assumed = false;
  infer_roles(*kernel, c.block_dim, 1, roles);
  std::vector<std::string> inferred;
  inferred.reserve(roles.size());
  for (const ArgumentRole& role : roles) inferred.emplace_back(role.core_value ? isa::name_of(*role.core_value) : "");
  EXPECT_EQ(inferred, c.inferred);
}

INSTANTIATE_TEST_SUITE_P(Scalars, Conventions, ::testing::ValuesIn(kConventionCases), kByName);

}  // namespace
}  // namespace ptosim::testing
