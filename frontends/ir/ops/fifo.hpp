// What the ops on FIFOs between the cube core and the vector cores share. A FIFO has two spellings: PyPTO names it by
// an id attribute, and ptoas rewrites that into a !pto.pipe value. Both lower to a Value with a FifoEnd.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

/// One of the fixpipe's conversions, as acc_push_epilogue names it.
struct Quantisation {
  std::string_view name;
  isa::DTypes from;
  isa::DTypes to;
  sim::PushEpilogue::Scale scale;
};

/// What lowering learns of one function's end of a FIFO.
struct FifoEnd {
  const sim::SourceOp* site = nullptr;
  std::optional<isa::CoreKind> core;
  sim::FifoSpec spec;  // Without the addresses.
  const Op* reservation = nullptr;
  const Quantisation* quantisation = nullptr;
  std::optional<Value> slot_view;  // The gm_slot_tensor.
  bool has_gm = false;
  bool carries_tiles = false;
  std::optional<bool> is_unsplit;
  std::set<const sim::SourceOp*> scaled_in;  // The regions in which a quantisation scale has been set.
  std::optional<isa::DType> pushed;
  std::optional<isa::Tile> popped;
};

/// Returns the name, for Lowering::find_hidden, of the FIFO whose id is in the op's attribute.
std::string fifo_name(Lowering& lowering, std::string_view attribute = "id");
/// Fails unless the op stands in a function or a section for this kind of core.
void require_core(Lowering& lowering, isa::CoreKind kind);

/// Checks that both ends of each FIFO with an epilogue agree, and tells the producer the type to convert to.
void verify_fifo_pairs(FileContext& context);

}  // namespace ptosim::ir
