// One row for each op that the IR can name: how it is written, and what it becomes.
// The tile instructions get their rows from isa's table. All others are the scalar program's own work.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "isa/op.hpp"

namespace ptosim::ir {

class Lowering;

/// `syntax` is what follows the op's name, as items with spaces between them:
///
///     %a  %a*     one value, or a list of any length, in the group a
///     !a  !a*     one type for the whole group a, or one for each of its values
///     !  !*       the type of the result, or a list of result types
///     $a          the value of the attribute a
///     {}          an optional dictionary of attributes
///     ^  ^a*      a name for an argument of the next region, or a list of `name = value` with the values in a
///     ^{}         a region
///     (? ... ?)   optional, and present if its first item is
///
/// Any other item stands for itself.
struct OpForm {
  std::string name;
  std::string_view summary;
  std::string_view syntax;
  void (*lower)(Lowering&) = nullptr;
  isa::EnumSet<isa::Arch> archs = isa::kEveryArch;
  isa::EnumSet<isa::Pipe> pipes{isa::Pipe::S};  // Those that it can run on.
  const isa::OpDef* instruction = nullptr;
  std::vector<std::string_view> items;  // Of `syntax`; the table fills this in.
};

/// Sorted by name, which includes the dialect.
std::span<const OpForm> all_forms();
const OpForm* find_form(std::string_view name);

std::vector<OpForm> arith_forms();
std::vector<OpForm> control_forms();
std::vector<OpForm> descriptor_forms();
std::vector<OpForm> fifo_forms();
std::vector<OpForm> instruction_forms();
std::vector<OpForm> sync_forms();

}  // namespace ptosim::ir
