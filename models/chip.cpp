#include "models/chip.hpp"

#include <nlohmann/json.hpp>

#include "built_in_chips.hpp"

namespace ptosim::models {
namespace {

using nlohmann::json;

/// A number is written as [value, basis, remark].
template <typename Number = double>
Number number(const json& parent, const std::string& key) {
  return parent.at(key).at(0).get<Number>();
}

template <typename Enum>
Enum named(const std::string& name) {
  const std::optional<Enum> value = isa::from_name<Enum>(name);
  if (!value) throw std::invalid_argument("unknown name in a chip description: " + name);
  return *value;
}

Chip parse_chip(std::string_view text) {
  const json root = json::parse(text);
  Chip chip{.name = root.at("name"), .clock_mhz = number(root, "clock_mhz")};
  chip.hardware.cube_cores = number<int>(root, "cube_cores");
  chip.hardware.vector_cores = number<int>(root, "vector_cores");
  const json& memories = root.at("memory_kib");
  for (const auto& memory : memories.items()) {
    chip.hardware.capacities[index_of(named<isa::Space>(memory.key()))] = number<int64_t>(memories, memory.key()) << 10;
  }

  const auto per_cycle = [&](const std::string& key) { return number(root, key) * 1e6 / chip.clock_mhz; };
  chip.l2_bytes = number<int64_t>(root, "l2_mib") << 20;
  chip.l2_bytes_per_cycle = per_cycle("l2_tb_per_s");
  chip.hbm_bytes_per_cycle = per_cycle("hbm_tb_per_s");
  chip.queue_depth = number<std::size_t>(root, "queue_depth");
  chip.issue_cycles = number<Cycles>(root, "issue_cycles");
  chip.sync_cycles = number<Cycles>(root, "sync_cycles");
  chip.scalar_access_cycles = number(root, "scalar_access_cycles");
  chip.flag_latency_cycles = number<Cycles>(root, "flag_latency_cycles");
  chip.cross_core_latency_cycles = number<Cycles>(root, "cross_core_latency_cycles");

  chip.vector_min_cycles = number(root.at("vector"), "min_cycles");
  for (const auto& entry : root.at("vector").items()) {
    const json& rate = entry.value();
    if (!rate.is_object()) continue;
    chip.vector_rates[named<isa::CostClass>(entry.key())] = {
        number(rate, "startup_cycles"), number(rate, "per_repeat_32bit"), number(rate, "per_repeat_16bit")};
  }
  chip.cube_startup_cycles = number(root.at("cube"), "startup_cycles");
  const json& macs = root.at("cube").at("macs_per_cycle");
  for (const auto& entry : macs.items())
    chip.macs_per_cycle[named<isa::DType>(entry.key())] = number(macs, entry.key());
  for (const json& path : root.at("paths")) {
    chip.paths[{named<isa::Space>(path.at("from")), named<isa::Space>(path.at("to"))}] = {
        number(path, "bytes_per_cycle"), number(path, "startup_cycles"), number(path, "min_cycles")};
  }
  return chip;
}

}  // namespace

const Chip& default_chip(isa::Arch arch) {
  static const std::array chips{parse_chip(kChipDescriptions[0]), parse_chip(kChipDescriptions[1])};
  return chips[index_of(arch)];
}

}  // namespace ptosim::models
