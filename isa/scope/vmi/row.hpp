// The definition of one of VMI's ops, which work on logical vectors of any length. Each is one row of data, from which
// its op in the IR, its checks and its entry in the manual all follow.
#pragma once

#include <map>

#include "isa/scope/form.hpp"
#include "isa/scope/vmi/layout.hpp"

namespace ptosim::isa::scope::vmi {

/// An operand or a result, with all that its type says. VMI takes signless integers as unsigned, and `dtype` has them
/// so.
struct Value : Type {
  bool is_vector() const { return is_logical && kind == Kind::Vector; }
  bool is_mask() const { return is_logical && kind == Kind::Mask; }
  bool has_layout(LaneLayout::Kind wanted) const { return layout && layout->kind == wanted; }
  /// Returns the type of the elements for the few ops that take signless integers as signed.
  DType hardware_dtype() const;
  std::string element_name() const;
  /// Spells the type as the IR does, without its dialect.
  std::string spelling() const;

  std::string_view name;  // That of its parameter.
  bool is_signless = false;
  bool is_pair = false;     // The elements are bf16x2 or hif8x2, and `dtype` is an unsigned type of their size.
  int32_t granularity = 0;  // The size in bytes of the lanes that a mask is for, or 0 for `pred`.
  std::optional<LaneLayout> layout;
  std::optional<int64_t> constant;
};

/// One operand or result of a row.
struct Parameter {
  enum class Shape : uint8_t { Vector, Mask, VectorOrMask, VectorOrScalar, Part, Pointer, Index, Scalar, I16, I32 };
  enum class Count : uint8_t { One, Optional, Many };

  constexpr Parameter optional() const { return {name, shape, Count::Optional}; }
  constexpr Parameter many() const { return {name, shape, Count::Many}; }

  std::string_view name;
  Shape shape = Shape::Vector;
  Count count = Count::One;
};

/// An attribute of a row.
struct Setting {
  enum class Kind : uint8_t {
    Word,
    LeadingWord,  // The IR gives it before the operands.
    Number,       // From 1 to kMaxLanes.
    Flag,
    Indices,
    Dense,  // A value for each lane of the result.
  };

  Setting required() const { return {name, kind, choices, true}; }

  std::string_view name;
  Kind kind = Kind::Word;
  std::vector<std::string_view> choices;  // Of a word. Without any, the row checks it.
  bool is_required = false;
};

/// The types and attributes with which the IR uses a row.
struct Signature {
  std::vector<Value> results;
  std::vector<Value> operands;
  std::map<std::string_view, std::string> words;  // A flag has an empty word.
  std::map<std::string_view, int32_t> numbers;
  std::vector<int64_t> list;     // The indices, or the bits of each dense value.
  bool feeds_broadcast = false;  // A later op broadcasts the result, so ptoas may fuse the two.
};

class Binding;
/// A check of a row's use. It throws a Fault if the use breaks it.
using Rule = void (*)(const Binding&);

/// The definition of one op. An operand with the name "mask" governs it.
struct Row {
  std::string_view name;  // Without "pto.vmi.".
  std::string_view summary;
  std::vector<Parameter> results;
  std::vector<Parameter> operands;
  std::vector<Setting> settings;
  DTypes dtypes = DTypes::all();  // Of Binding::data. A row that takes hif8 takes pairs too.
  std::vector<Rule> rules;
  /// The VPTO op that computes the same in each register, if there is one. It gives the cost and the traits too.
  std::string_view like;
  /// Completes the form. Without it, the op is just the one that it is `like`.
  void (*bind)(Binding&) = nullptr;
  Cost cost = Cost::Logic;
  EnumSet<Trait> traits;
  std::string_view note;    // What a user would not expect, for the manual.
  bool is_covered = false;  // A case with an upstream golden runs it.
};

/// One use of a row: its operands and results, which fit the row's parameters and have their names, and its form.
class Binding {
 public:
  /// Checks a use of a row, and makes its form. Throws a Fault for a wrong type, mask or mode.
  Binding(const Row& definition, Signature given);

  /// Returns the first operand, or else result, with this name, or null.
  const Value* find(std::string_view name) const;
  const Value& operator[](std::string_view name) const { return *find(name); }
  const Value& result(std::size_t i = 0) const { return signature.results[i]; }
  /// Returns the first vector that holds data and not indices, or else the first result.
  const Value& data() const;
  /// Returns the operands and then the results that are logical vectors, or masks.
  std::vector<const Value*> all(Type::Kind kind) const;
  bool has(std::string_view setting) const {
    return signature.words.contains(setting) || signature.numbers.contains(setting);
  }
  /// Returns the word of a setting, or an empty text.
  std::string_view word(std::string_view setting) const;
  /// Returns the number of groups, by either of its names, or 1.
  int32_t groups() const;
  bool merges() const { return word("pmode") == "merge"; }

  /// Makes the form take these operands, in this order, and no others.
  void take_operands(std::initializer_list<std::string_view> names);
  /// Makes the form compute as the VPTO op that the row is like, in the mode with this word if it has modes.
  void compute_alike(std::string_view mode = {});
  /// Makes the inactive lanes of the result keep those of an operand.
  void keep_inactive_lanes_of(std::string_view name);

  const Row& row;
  Signature signature;
  Form form;
  std::vector<std::size_t> taken;  // The positions of the operands that the form takes, in its order.

 private:
  void take(std::size_t position);
  const OpDef& describe() const;
};

/// Returns every row.
std::span<const Row> all_rows();

}  // namespace ptosim::isa::scope::vmi
