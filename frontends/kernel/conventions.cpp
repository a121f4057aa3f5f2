#include "frontends/kernel/conventions.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>

#include "frontends/support/bad_input.hpp"

namespace ptosim {
namespace {

/// A launch whose arguments are being inferred.
struct Inference {
  const Parameter& parameter(std::size_t i) const { return kernel.parameters()[i]; }
  bool is_assumed_among(sim::ArgumentMask mask, std::size_t i) const {
    return roles[i].is_assumed && (mask & sim::argument_bit(i)) != 0;
  }
  bool is_assumed_i32(std::size_t i) const {
    return roles[i].is_assumed && parameter(i).type.matches(ParameterType::scalar(isa::DType::I32));
  }
  bool has_extra_vector_parameter() const { return roles.size() == kernel.parts().front().parameters.size() + 1; }

  const Kernel& kernel;
  int block_dim;
  int ranks;
  std::span<ArgumentRole> roles;
};

/// PyPTO names the ids that its runtime passes, as in __pypto_spmd_block_idx.
void named_core_values(const Inference& launch) {
  constexpr std::string_view kPrefix = "__pypto_spmd_";
  for (std::size_t i = 0; i < launch.roles.size(); ++i) {
    const Parameter& parameter = launch.parameter(i);
    ArgumentRole& role = launch.roles[i];
    if (!role.is_assumed || !parameter.type.is_integer() || !parameter.name.starts_with(kPrefix)) continue;
    role.core_value = isa::from_name<CoreValue>(parameter.name.substr(kPrefix.size()));
    role.is_assumed = !role.core_value;
  }
}

/// PyPTO gives the vector half of a mixed kernel one more parameter, for the number of its vector core.
void trailing_subblock_id(const Inference& launch) {
  if (launch.has_extra_vector_parameter() && launch.is_assumed_i32(launch.roles.size() - 1))
    launch.roles.back().core_value = CoreValue::SubblockIndex;
}

/// The output of ptoas has lost the names of PyPTO's block ids, so they are known by their place at the end. With the
/// same constants in every block, all blocks would do the same work, and race.
void trailing_block_ids(const Inference& launch) {
  const KernelTraits& traits = launch.kernel.traits();
  const auto is_unnamed = [&](std::size_t i) {
    const std::string& name = launch.parameter(i).name;
    return launch.is_assumed_i32(i) && (name.starts_with("arg") || (traits.is_native && name == positional_name(i)));
  };
  const std::size_t end = launch.roles.size() - (launch.has_extra_vector_parameter() ? 1 : 0);
  if (launch.block_dim == 1 || traits.asks_for_block || end < 2 || !is_unnamed(end - 2) || !is_unnamed(end - 1)) return;
  launch.roles[end - 2].core_value = CoreValue::BlockIndex;
  launch.roles[end - 1].core_value = CoreValue::BlockCount;
}

/// The one scalar that picks a signal word is the rank. With the same value everywhere, all ranks would signal one
/// word and wait for another.
void rank_picks_signal(const Inference& launch) {
  if (launch.ranks == 1 || std::ranges::count(launch.roles, CoreValue::Rank, &ArgumentRole::core_value) > 0) return;
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < launch.roles.size(); ++i) {
    if (launch.is_assumed_among(launch.kernel.traits().picks_signal, i) && !launch.roles[i].core_value &&
        launch.parameter(i).type.is_integer())
      candidates.push_back(i);
  }
  if (candidates.size() == 1) launch.roles[candidates.front()].core_value = CoreValue::Rank;
  if (candidates.size() < 2) return;
  throw bad_input(
      launch.parameter(candidates[0]).location,
      "{0} and {1} both decide a signal; give their values, as in --arg {0}=rank for each rank's own number",
      launch.roles[candidates[0]].name, launch.roles[candidates[1]].name);
}

/// A buffer in which the kernel looks up another rank's address holds pto-isa's CommDeviceContext. Any other buffer
/// whose words it waits for holds signals, which a host clears before the launch.
void contexts_and_signals(const Inference& launch) {
  for (std::size_t i = 0; i < launch.roles.size(); ++i) {
    if (launch.is_assumed_among(launch.kernel.traits().contexts, i)) {
      launch.roles[i].contents = ArgumentRole::Contents::CommContext;
    } else if (launch.is_assumed_among(launch.kernel.traits().signals, i)) {
      launch.roles[i].contents = ArgumentRole::Contents::Signals;
    }
  }
}

/// The conventions about arguments, in the order in which they apply.
constexpr std::array kArgumentConventions{named_core_values, trailing_subblock_id, trailing_block_ids,
                                          rank_picks_signal, contexts_and_signals};

}  // namespace

void infer_roles(const Kernel& kernel, int block_dim, int ranks, std::span<ArgumentRole> roles) {
  for (const auto convention : kArgumentConventions) convention({kernel, block_dim, ranks, roles});
}

sim::ArgumentMask signals_from_outside(const Kernel& kernel, int block_dim, int ranks, sim::ArgumentMask assumed) {
  // A kernel that runs on its own often waits for another kernel, or for a rank that is not simulated. It is not at
  // fault if only the zeros that ptosim assumed make it hang.
  if (ranks > 1) return 0;
  if (kernel.traits().contexts != 0) return assumed;
  const bool is_one_core = block_dim == 1 && kernel.parts().size() == 1;
  return is_one_core ? assumed & ~kernel.traits().notified : 0;
}

bool names_a_half(std::string_view name) { return name.ends_with("_aic") || name.ends_with("_aiv"); }

std::string without_core_words(std::string name) {
  boost::to_lower(name);
  for (const char* word : {"aic", "aiv", "cube", "vector", "vec"}) boost::erase_all(name, word);
  return name;
}

}  // namespace ptosim
