// Everything that ptosim infers from the habits of the tools that produce kernels, such as PyPTO and ptoas.
// docs/cli.md lists the same conventions for users.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "frontends/kernel/kernel.hpp"

namespace ptosim {

/// A scalar argument that each core gets for itself.
enum class CoreValue : uint8_t { BlockIndex, BlockCount, SubblockIndex, Rank, RankCount };

/// What one argument of a launch stands for. The caller says what the user gave, and conventions fill in the rest.
struct ArgumentRole {
  enum class Contents : uint8_t { Any, CommContext, Signals };

  std::string name;
  bool is_assumed = true;  // Nobody gave its value, and no convention settles it beyond doubt.
  std::optional<CoreValue> core_value;
  Contents contents = Contents::Any;  // Of a buffer.
};

/// Applies each convention about arguments in turn. Throws a located sim::Error if one leaves a choice to the user.
void infer_roles(const Kernel& kernel, int block_dim, int ranks, std::span<ArgumentRole> roles);

/// Of the buffers whose contents are `assumed`, those whose signals are taken to come from outside the launch.
sim::ArgumentMask signals_from_outside(const Kernel& kernel, int block_dim, int ranks, sim::ArgumentMask assumed);

/// Whether the kernel is as PyPTO writes it, before ptoas has added its flags and barriers.
inline bool awaits_sync_pass(const Kernel& kernel) { return !kernel.traits().synchronises; }

/// On A5 an unsplit FIFO has one vector core, and ptoas makes the other skip the whole function.
inline bool second_vector_core_idles(isa::Arch arch, const KernelTraits& function) {
  return arch == isa::Arch::A5 && function.has_unsplit_fifo && !function.asks_for_subblock;
}

/// Whether a function is one of the helpers with which PyPTO looks up the buffers of another rank. Its first argument
/// is the communication context.
inline bool names_a_remote_offset_helper(std::string_view name) { return name.starts_with("CommRemoteOffset"); }

/// Whether the name is one that PyPTO gives to a half of a mixed kernel.
bool names_a_half(std::string_view name);
/// What the names of the two halves of a mixed kernel have in common.
std::string without_core_words(std::string name);

}  // namespace ptosim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::CoreValue> =
    std::array{"block_idx", "block_num", "subblock_idx", "rank", "rank_num"};
