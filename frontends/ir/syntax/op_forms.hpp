// Describes the ops that IR can name: how each is written, and how it is lowered. An op's description is also called
// its row. The rows of tile instructions come from isa's table, and all other ops are the scalar program's own work.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "isa/op.hpp"

namespace ptosim::ir {

class Lowering;

/// The description of one op: its name, its syntax, and the function that lowers it. Operands are sorted into named
/// groups, by which `lower` asks for them. `syntax` is what follows the op's name, as items with spaces between them:
///
///     %a  %a*     one value, or a list of any length, in the group a
///     !a  !a*     one type for all values of the group a that have none yet, or one for each
///     !  !*  !,   the type of the result, or a list of result types, with or without parentheses
///     !%          a type for each value so far, in their order; a word of the syntax may stand before each
///     $a  $a+     the value of the attribute a, or one more entry of that list
///     =a          a type, as the value of the attribute a
///     &a          a number or a value, as one more entry of the list a; a value joins the group a, and
///                 its entry in the list is kDynamicIndex
///     @a          the word a, which sets the attribute of that name
///     @a=x|y      one of the words x and y, as the value of the attribute a
///     x|y         one of the words x and y
///     ~           LLVM's keywords in front of a symbol, such as its linkage
///     {}          an optional dictionary of attributes
///     ^  ^a*      a name for an argument of the next region, or a list of `name = value` with the values in a
///     ^{}         a region
///     ^>          a successor block, with its values
///     (? ... ?)   optional, and present if its first item is
///     (* ... *)   repeated while its first item is
///
/// Any other item stands for itself. MLIR's generic form lists the values in the order of `syntax`, unless
/// `generic_order` gives another, as the names of groups with a star for a list.
struct OpForm {
  std::string name;
  std::string_view summary;
  std::string_view syntax;
  void (*lower)(Lowering&) = nullptr;
  isa::EnumSet<isa::Arch> archs = isa::kEveryArch;
  isa::EnumSet<isa::Pipe> pipes{isa::Pipe::S};  // The pipes that the op can run on.
  std::string_view generic_order;
  std::span<const isa::OpDef> instructions;  // The op's definitions in isa's table, if it is an instruction.
  std::vector<std::string_view> items;       // `syntax`, split at its spaces. OpSet fills this in.
  bool has_effect = false;                   // The op synchronises or touches memory. OpSet sets this for instructions.
  bool needs_scope = false;   // It runs only inside a vector scope, which is inferred if the source has none.
  bool fits_scope = false;    // It has an effect, and may stand inside a vector scope as well as outside.
  std::string_view note;      // What a user would not expect, for the manual.
  bool is_uncovered = false;  // No case with an upstream golden runs it, so it rests on its definition alone.
};

/// Marks an entry of an index list whose value is an operand, and not a constant.
inline constexpr int64_t kDynamicIndex = INT32_MIN;

/// The ops that one kind of file may hold.
class OpSet {
 public:
  /// `listing` tells a user where the supported ops are listed. With `has_llvm`, the file may have the modules,
  /// functions, globals and types of the llvm and gpu dialects.
  OpSet(std::vector<OpForm> forms, std::string_view listing, bool has_llvm);

  /// Returns every op, sorted by its name, which includes the dialect.
  std::span<const OpForm> forms() const { return forms_; }
  const OpForm* find(std::string_view name) const;
  std::string_view listing() const { return listing_; }
  bool has_llvm() const { return has_llvm_; }

 private:
  std::vector<OpForm> forms_;
  std::string_view listing_;
  bool has_llvm_;
};

/// Splits a text at its spaces.
std::vector<std::string_view> words_of(std::string_view text);

}  // namespace ptosim::ir
