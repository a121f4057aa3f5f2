// The check for a vector mask or an atomic mode that stays set where no code expects it.
#pragma once

#include <array>

#include "isa/machine/decoder.hpp"
#include "sim/engine/core_context.hpp"

namespace ptosim::sim {

/// Keeps track of who set each mode of one core last. pto-isa's tile ops assume that each mode has its default, and so
/// does the next kernel on the core.
class Modes {
 public:
  using Mode = isa::machine::Mode;

  Modes(CoreContext& core, isa::Configuration& registers) : core_(core), registers_(registers) {}

  /// Notes who has just set some modes. `tile_op` numbers the running tile op of the user's library, and is otherwise
  /// 0.
  void note_setter(isa::EnumSet<Mode> modes, const OpInstance& origin, int64_t tile_op);
  bool is_any_changed() const { return is_any_changed_; }
  /// Reports a mode that decides what an instruction of the user's library does, and was set outside its tile op.
  /// `stored` is the type that its dst points to.
  void check_instruction(const isa::machine::Decoded& decoded, isa::DType stored, const OpInstance& origin,
                         int64_t tile_op);
  /// Does the same for a tile op of the built-in model, which computes its definition whatever the modes are.
  void check_tile_op(const isa::Operation& operation, const OpInstance& origin);
  /// Sets the mask and its mode as a tile op of the built-in model leaves them.
  void leave(const isa::MaskUse& use, const OpInstance& origin);
  /// Reports each mode that the block leaves changed.
  void check_exit();

 private:
  /// The instruction that set a mode last.
  struct Setter {
    OpInstance origin;
    int64_t tile_op = 0;
  };

  /// Returns whether a mode differs from its default, as far as the first `lanes` lanes go.
  bool is_changed(Mode mode, int64_t lanes) const;
  /// Describes the present value of a mode, such as "the vector mask in counter mode".
  std::string describe(Mode mode) const;
  void report_leak_into(const OpInstance& origin, Mode mode, Severity severity, std::string_view consequence);

  CoreContext& core_;
  isa::Configuration& registers_;
  std::array<Setter, isa::kNames<Mode>.size()> setters_;
  bool is_any_changed_ = false;
};

}  // namespace ptosim::sim
