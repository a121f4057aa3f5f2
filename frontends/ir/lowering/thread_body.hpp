// The code that the threads of a SIMT launch run.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"
#include "sim/simt/thread.hpp"

namespace ptosim::ir {

/// A lowered SIMT function or section. Each thread runs it in a frame of its own, which has only the body's slots.
struct ThreadBody {
  std::vector<Statement> statements;
  int slot_count = 0;
  std::vector<int> captured;                                 // The launcher's slots that fill the first of those.
  std::map<int, isa::simt::InstructionCounts> instructions;  // By block.
};

bool is_simt_entry(const FunctionSyntax& function);
/// Returns the most threads that a function is built for. Throws a sim::Error if its attributes for SIMT are wrong.
int64_t max_threads_of(const FileSyntax& file, const FunctionSyntax& function);

/// Returns the memory that a pointer of any kind points into, or none for an !llvm.ptr into a thread's own arrays.
std::optional<isa::Space> space_of_pointer(const Type& pointer);

/// Checks that a thread can run the op, and counts its instructions.
void admit_to_thread(Lowering& lowering);
/// Checks the rules that span several ops: where keep and resume stand, and that no op uses a packed atomic's result.
void verify_thread_body(const FileSyntax& file, const Region& region);

/// Emits the launch of a body, with the sizes that the core has been given last.
void emit_launch(Lowering& lowering, std::shared_ptr<const ThreadBody> body, int64_t max_threads);

/// Only the statements of a thread's body may call this.
inline sim::simt::Thread& thread_of(Frame& frame) { return static_cast<sim::simt::Thread&>(frame.runner); }
/// Emits a statement that needs a thread. Outside one, it fails only if it runs, since a helper of a SIMT function is
/// also lowered by itself.
void emit_in_thread(Lowering& lowering, std::function<void(Frame&)> run);
/// Fails unless the op stands in a thread's body.
void require_thread(Lowering& lowering);

}  // namespace ptosim::ir
