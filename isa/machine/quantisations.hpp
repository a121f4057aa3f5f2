// The modes in which the fixpipe converts an accumulator: the values of its field quantPre.
#pragma once

#include <span>

#include "isa/types/arch.hpp"

namespace ptosim::isa::machine {

/// One mode, with the types that it takes and gives.
struct Quantisation {
  enum class Scale : uint8_t { None, ForAll, PerColumn };

  int64_t number;
  std::string_view name;     // The vendor's.
  std::string_view ir_name;  // Empty if the IR does not have it.
  Scale scale;
  DType from;
  DTypes to;
  EnumSet<Arch> modelled_on;
  bool is_hybrid = false;  // See hybrid_rounding.
};

/// Returns every mode. NoQuant has an entry for each type of accumulator.
std::span<const Quantisation> quantisations();

}  // namespace ptosim::isa::machine
