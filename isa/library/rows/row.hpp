// The form of a row that says what pto-isa makes of some tile ops on one architecture.
#pragma once

#include <string_view>
#include <vector>

#include "isa/library/format.hpp"
#include "isa/library_effects.hpp"
#include "isa/op.hpp"

namespace ptosim::isa::library {

class Expansion;

inline constexpr std::size_t kSrc = 1;

/// What a compiler knows of a call: the types of its operands, and its template arguments.
struct CallForm : Instruction {
  std::optional<int64_t> option(std::string_view type) const {
    for (const auto& [name, value] : options) {
      if (name == type) return value;
    }
    return std::nullopt;
  }

  std::string_view intrinsic;  // Its name, such as TFILLPAD_EXPAND.
  Format format = Format::ND;  // Of its GlobalTensor, whose window holds the static sizes.
  /// The enumerations of which it passes a value, such as RoundMode. The value is 0 if only a run shows it.
  std::vector<std::pair<std::string_view, int64_t>> options;
};

/// A rule that the library asserts as it compiles. It throws a Fault for a call that breaks it.
using FormRule = void (*)(const CallForm&);

/// One row of the library's table. If several rows name an op, the first whose `with` the op has applies.
struct Row {
  std::vector<std::string_view> ops;
  std::string_view with;  // An operand or an attribute that tells one form of the ops from the others.
  DTypes dtypes;          // If not empty, the types of the leading source that compile.
  std::vector<FormRule> forms;
  /// Lists the steps that the library takes, and checks the preconditions on the way.
  void (*expand)(Expansion&) = nullptr;
  std::vector<const Precondition*> preconditions;
  /// The sources on which dst may always lie, if both have one address, pitch and element size. Whether any other
  /// overlap does harm follows from the steps.
  std::vector<std::string_view> in_place;
  std::string_view tmp;  // The bytes that the library uses at tmp's address, for the manual.
};

// clang-format off
namespace a3_broadcasts { std::vector<Row> rows(); }
namespace a3_conversions { std::vector<Row> rows(); }
namespace a3_cube { std::vector<Row> rows(); }
namespace a3_elementwise { std::vector<Row> rows(); }
namespace a3_gathers { std::vector<Row> rows(); }
namespace a3_moves { std::vector<Row> rows(); }
namespace a3_rearrangements { std::vector<Row> rows(); }
namespace a3_reductions { std::vector<Row> rows(); }
namespace a3_selections { std::vector<Row> rows(); }
namespace a3_transfers { std::vector<Row> rows(); }
namespace a5_elementwise { std::vector<Row> rows(); }
namespace a5_gathers { std::vector<Row> rows(); }
namespace a5_moves { std::vector<Row> rows(); }
namespace a5_rearrangements { std::vector<Row> rows(); }
namespace a5_rows_and_columns { std::vector<Row> rows(); }
namespace a5_selections { std::vector<Row> rows(); }
namespace a5_transfers { std::vector<Row> rows(); }
// clang-format on

}  // namespace ptosim::isa::library
