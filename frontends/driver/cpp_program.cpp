#include "frontends/driver/cpp_program.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "frontends/cpp/device_source.hpp"
#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "frontends/driver/cpp_coverage.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {
namespace {

using cpp::EntryInfo;
using isa::CoreKind;

struct NativeProgram : ir::Program {
  std::array<std::unique_ptr<cpp::Image>, 2> images;  // By isa::CoreKind.
  cpp::Places places;
  std::vector<std::array<cpp::Effects, 2>> effects;  // By function, and then by isa::CoreKind.
  std::vector<std::vector<std::size_t>> launch_of;   // By function, the positions of all those of its launch.
  std::map<std::size_t, sim::Finding> refusals;      // Why a function cannot be launched, by its position.
  std::vector<std::string> notes;                    // On the source.
  std::map<std::string, std::string> guesses;        // Of a kind, by the name of the entry.
};

/// An entry in each image that has it.
using Rows = std::array<const abi::Entry*, 2>;

bool lacks_arguments(const EntryInfo& entry) { return entry.name.ends_with("<...>"); }

bool signals_other_cores(const EntryInfo& entry) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"TPUSH", "TPOP", "SYNCALL", "ffts_cross_core_sync", "wait_flag_dev", "set_intra_block", "wait_intra_block"});
  return std::ranges::any_of(kWords, [&](std::string_view word) { return entry.words.contains(word); });
}

void require_one_launch(const std::vector<EntryInfo>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const EntryInfo& entry : entries) names.push_back(entry.name);
  const bool is_pair = entries.size() == 2 && cpp::is_mixed(entries[0].kinds | entries[1].kinds) &&
                       !cpp::is_mixed(entries[0].kinds) && !cpp::is_mixed(entries[1].kinds);
  if (entries.size() > 1 && !is_pair) {
    throw bad_input(entries.front().location,
                    "a launch runs one function, or one cube and one vector function; choose with --entry among {}",
                    fmt::join(names, ", "));
  }
}

std::vector<std::vector<std::size_t>> group(const std::vector<EntryInfo>& entries, bool are_one_launch) {
  std::vector<std::size_t> all(entries.size());
  std::iota(all.begin(), all.end(), 0);
  if (are_one_launch) return {all};
  std::vector<KernelOutline> outlines;
  outlines.reserve(entries.size());
  for (const EntryInfo& entry : entries) {
    outlines.push_back({entry.name, cpp::is_mixed(entry.kinds) ? CoreKind::Fused : entry.kinds.members().front(),
                        signals_other_cores(entry), entry.is_global && !signals_other_cores(entry)});
  }
  return group_into_launches(outlines);
}

/// For an entry that is launched alone. Each function of a pair keeps the kind that it has work for.
void settle_kind(NativeProgram& program, EntryInfo& entry, std::optional<KernelKind> kind) {
  if (const std::optional<std::string> note = entry.note_on_guess(); note && !kind) program.guesses[entry.name] = *note;
  entry.kinds = entry.kinds_to_launch(kind ? std::optional(kinds_of(*kind)) : std::nullopt);
  if (kind && entry.declares_kind && entry.kinds.members() != kinds_of(*kind).members())
    throw bad_input(entry.location, "--kind contradicts the kind that {} is declared with", entry.name);
}

ir::Function::Parameter parameter_of(const abi::Parameter& given, const EntryInfo& entry, std::size_t i) {
  using Kind = ir::Type::Kind;
  const bool is_named = i < entry.parameters.size() && !entry.parameters[i].name.empty();
  ir::Function::Parameter parameter{is_named ? entry.parameters[i].name : positional_name(i),
                                    {},
                                    is_named ? entry.parameters[i].location : entry.location};
  if (given.element == abi::Element::Other && !given.is_pointer) {
    throw bad_input(parameter.location,
                    "a launch passes pointers and numbers, and {} is neither; to pass it, build a host "
                    "program with ptosim c++",
                    parameter.name);
  }
  const isa::DType dtype = given.element == abi::Element::Other ? isa::DType::U8 : cpp::dtype_of(given.element);
  parameter.type = given.is_pointer ? ir::Type{Kind::Pointer, dtype} : ir::Type::of(dtype);
  if (given.element == abi::Element::Bool && !given.is_pointer) parameter.type.kind = Kind::Bool;
  parameter.is_untyped = given.is_pointer && dtype == isa::DType::U8;
  return parameter;
}

ir::Traits traits_of(const EntryInfo& entry, cpp::CoreKinds kinds,
                     const std::vector<ir::Function::Parameter>& parameters) {
  ir::Traits traits{.is_called_by_runtime = !entry.is_global,
                    .uses_cube = true,
                    .uses_vector = true,
                    .has_sections = true,
                    .synchronises = true,
                    .asks_for_block = entry.words.contains("get_block_idx") || entry.words.contains("block_idx"),
                    .takes_addresses = true,
                    .signals_other_cores = signals_other_cores(entry)};
  if (!cpp::is_mixed(kinds)) traits.declared_kind = kinds.members().front();
  // Any number may bound a loop, and so may any buffer that is wide enough to hold counts.
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].type.is_buffer() || size_of(parameters[i].type.dtype) >= 4)
      traits.steers |= sim::argument_bit(i);
  }
  return traits;
}

/// `buffer` counts within one rank.
void learn(ir::Function& function, bool communicates, int buffer, cpp::BufferUse use) {
  std::size_t position = 0;
  for (; position < function.parameters.size(); ++position) {
    if (function.parameters[position].type.is_buffer() && buffer-- == 0) break;
  }
  if (position == function.parameters.size()) return;
  ir::Traits& traits = function.traits;
  const auto before = std::array{traits.signals, traits.notified, traits.contexts};
  const sim::ArgumentMask bit = sim::argument_bit(position);
  const ir::Function::Parameter& parameter = function.parameters[position];
  if (use != cpp::BufferUse::ReadAsRank) traits.signals |= bit;
  if (use == cpp::BufferUse::Notified) traits.notified |= bit;
  if (use == cpp::BufferUse::ReadAsRank && communicates &&
      (parameter.is_untyped || same_storage(parameter.type.dtype, isa::DType::I64)))
    traits.contexts |= bit;
  if (before != std::array{traits.signals, traits.notified, traits.contexts}) throw LearntMore();
}

void run_natively(NativeProgram& program, ir::Function& function, const Rows& rows, bool communicates,
                  ir::Frame& frame) {
  // The parts of a mixed kernel share their buffers by position, and one may take more than the other.
  int64_t buffers = 0;
  const auto is_buffer = [](const ir::Function::Parameter& each) { return each.type.is_buffer(); };
  for (const std::size_t part : program.launch_of[&function - program.functions.data()])
    buffers = std::max(buffers, std::ranges::count_if(program.functions[part].parameters, is_buffer));
  const cpp::Surroundings surroundings{
      cpp::AddressMap::spread(buffers * frame.core().rank_count()), &program.places, function.site,
      [&](int buffer, cpp::BufferUse use) { learn(function, communicates, static_cast<int>(buffer % buffers), use); }};
  std::vector<uint64_t> words(function.parameters.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const ir::Type& type = function.parameters[i].type;
    words[i] = type.is_buffer()
                   ? surroundings.addresses.address_of(frame.get<isa::Pointer>(static_cast<int>(i)))
                   : ir::scalar_of(frame.slots[i], type.dtype).bits & (type.bit_width() == 1 ? 1 : UINT64_MAX);
  }
  const std::size_t kind = index_of(frame.core().kind());
  if (rows[kind] == nullptr) return;
  cpp::Execution::run(frame.core(), *program.images[kind], surroundings, std::as_bytes(std::span(words)),
                      [run = rows[kind]->run](const void* copy) { run(static_cast<const uint64_t*>(copy)); });
}

void add_function(NativeProgram& program, const EntryInfo& entry, const Rows& rows) {
  ir::Function& function = program.functions.emplace_back();
  function.name = entry.name;
  function.site =
      &program.sites.emplace_back(sim::SourceOp{.location = entry.location, .op = entry.name, .is_in_cpp = true});
  // A guard may leave the cube core of a mixed launch without the function.
  const abi::Entry* row = rows[0] != nullptr ? rows[0] : rows[1];
  // The other kernels of the file can still be checked.
  try {
    if (lacks_arguments(entry))
      throw bad_input(entry.location, "this is a template; give its arguments, as in --entry '{}'", entry.name);
    for (std::size_t i = 0; row != nullptr && i < row->count; ++i)
      function.parameters.push_back(parameter_of(row->parameters[i], entry, i));
  } catch (const sim::Error& error) {
    program.refusals.emplace(program.functions.size() - 1, error.finding());
  }
  function.traits = traits_of(entry, entry.kinds, function.parameters);
  function.slot_count = static_cast<int>(function.parameters.size());
  const auto run = [&program, position = program.functions.size() - 1, rows,
                    communicates = entry.words.contains("TNOTIFY") || entry.words.contains("TPUT") ||
                                   entry.words.contains("TGET")](ir::Frame& frame) {
    run_natively(program, program.functions[position], rows, communicates, frame);
  };
  function.body = {{function.site, run}};
}

/// Whether a function that is not __global__ looks like an entry: it is the file's own to export, nothing in the file
/// calls it, and a launch could give its arguments.
bool is_for_a_runtime(const cpp::Declaration& function, cpp::Range body, const cpp::Declarations& declarations,
                      const cpp::Tokens& tokens) {
  const auto has = [&](cpp::Range range, const auto& matches) {
    while (range.begin < range.end && !matches(tokens[range.begin].text)) ++range.begin;
    return range.begin < range.end;
  };
  const auto is_pointer = [&](const cpp::Declaration::Parameter& parameter) {
    return has(parameter.range, [](std::string_view word) { return word == "*" || word.ends_with("ADDR"); });
  };
  const auto is_reference = [&](const cpp::Declaration::Parameter& parameter) {
    return has(parameter.range, [](std::string_view word) { return word.starts_with('&'); });
  };
  const auto& words = function.specifiers;
  const bool is_inline = words.contains("inline") || words.contains("constexpr") || words.contains("PTO_INLINE");
  if (!function.is_for_device() || function.is_template || words.contains("static") ||
      (is_inline && !words.contains("extern")) || !words.contains("void") ||
      declarations.is_used_on_device(tokens[function.name].text) ||
      std::ranges::any_of(function.parameters, is_reference))
    return false;
  return std::ranges::any_of(function.parameters, is_pointer) || has(body, cpp::has_effect);
}

}  // namespace

cpp::CoreKinds kinds_of(KernelKind kind) {
  if (kind == KernelKind::Mixed) return cpp::kMixed;
  return {kind == KernelKind::Cube ? CoreKind::Cube : CoreKind::Vector};
}

bool is_cpp_source(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".cpp" || extension == ".cc" || extension == ".cxx" || extension == ".cce";
}

std::vector<std::string> kernels_defined_in(const std::filesystem::path& path, bool takes_templates) {
  std::error_code error;
  if (!is_regular_file(path, error) || file_size(path, error) > kMaxTextBytes) return {};
  const cpp::Tokens tokens(cpp::contents_of(path), cpp::kIncludeDirAlias);
  const cpp::Declarations declarations(tokens);
  const bool has_globals = std::ranges::any_of(
      declarations.all(), [](const cpp::Declaration& each) { return each.body && each.is_global(); });
  std::vector<std::string> names;
  for (const cpp::Declaration& function : declarations.all()) {
    if (!function.body || (function.is_template && !takes_templates)) continue;
    if (has_globals ? function.is_global() : is_for_a_runtime(function, *function.body, declarations, tokens))
      names.push_back(function.scope + std::string(tokens[function.name].text));
  }
  return names;
}

std::shared_ptr<const ir::Program> build_cpp(const std::string& path, const cpp::BuildOptions& options,
                                             const std::vector<std::string>& names, std::optional<KernelKind> kind,
                                             Launches launches) {
  const auto program = std::make_shared<NativeProgram>();
  program->path = path;
  program->arch = options.arch;
  program->is_cpp = true;
  if (options.text) program->places.add_source(path, std::istringstream(*options.text));
  cpp::BuildOptions own_options = options;
  own_options.on_note = [&](const std::string& note) { program->notes.push_back(note); };
  cpp::Toolchain toolchain(path, own_options);
  cpp::DeviceSource source(toolchain);
  std::vector<EntryInfo> entries = source.entries(names);
  if (launches != Launches::None && entries.empty())
    throw sim::Error(sim::FindingKind::InvalidIr, {path, 1, 1}, "the file defines no __global__ or AICORE function");
  const bool is_one_launch = launches != Launches::Each || !names.empty();
  if (launches != Launches::None && is_one_launch) require_one_launch(entries);
  program->launch_of.resize(entries.size());
  for (const std::vector<std::size_t>& launch : group(entries, is_one_launch)) {
    if (launch.size() == 1) settle_kind(*program, entries[launch.front()], kind);
    for (const std::size_t i : launch) program->launch_of[i] = launch;
  }

  const auto is_exported = [&](const EntryInfo& entry, CoreKind own) {
    return launches != Launches::None && !lacks_arguments(entry) && entry.kinds.contains(own) &&
           (entry.defined_for.contains(own) || !cpp::is_mixed(entry.kinds));
  };
  cpp::CoreKinds all_kinds = entries.empty() ? cpp::kMixed : cpp::CoreKinds{};
  std::array<std::vector<std::string>, 2> exported;
  for (const EntryInfo& entry : entries) {
    all_kinds = all_kinds | entry.kinds;
    for (const CoreKind own : entry.kinds.members()) {
      if (is_exported(entry, own)) exported[index_of(own)].push_back(entry.name);
    }
  }
  const std::array<std::string, 2> built = source.build(all_kinds, exported);
  Rows next{};
  for (const CoreKind own : all_kinds.members()) {
    if (exported[index_of(own)].empty()) continue;
    program->images[index_of(own)] = std::make_unique<cpp::Image>(built[index_of(own)], path);
    next[index_of(own)] = static_cast<const abi::Entry*>(program->images[index_of(own)]->find("ptosim_entries"));
  }
  for (const EntryInfo& entry : entries) {
    Rows rows{};
    std::array<cpp::Effects, 2>& effects = program->effects.emplace_back();
    for (const CoreKind own : entry.kinds.members()) {
      if (!is_exported(entry, own)) continue;
      rows[index_of(own)] = next[index_of(own)]++;
      effects[index_of(own)] = live_effects(source.effects_of(entry.name, own), *program->images[index_of(own)]);
    }
    add_function(*program, entry, rows);
  }
  return program;
}

std::vector<Functions> cpp_launches_in(const ir::Program& program) {
  const auto& native = static_cast<const NativeProgram&>(program);
  std::vector<Functions> launches;
  for (std::size_t i = 0; i < program.functions.size(); ++i) {
    if (native.launch_of[i].front() != i) continue;
    launches.emplace_back();
    for (const std::size_t part : native.launch_of[i]) launches.back().push_back(&program.functions[part]);
  }
  return launches;
}

void require_launchable(const ir::Program& program, const Functions& functions) {
  const auto& refusals = static_cast<const NativeProgram&>(program).refusals;
  for (const ir::Function* function : functions) {
    if (const auto found = refusals.find(function - program.functions.data()); found != refusals.end())
      throw sim::Error(found->second);
  }
}

std::vector<traces::Unreached> list_unreached_cpp(const ir::Program& program, const Kernel& kernel,
                                                  const std::vector<bool>& entered) {
  const auto& native = static_cast<const NativeProgram&>(program);
  const cpp::LinesByOp reached = native.places.lines_of(entered);
  std::vector<traces::Unreached> list;
  for (const Kernel::Part& part : kernel.parts)
    add_unreached(native.effects[part.function - program.functions.data()][index_of(part.kind)], reached, list);
  std::ranges::sort(list, {}, &traces::Unreached::location);
  return list;
}

std::vector<std::string> notes_on_build(const ir::Program& program, const std::vector<std::string>& launched) {
  if (!program.is_cpp) return {};
  const auto& native = static_cast<const NativeProgram&>(program);
  std::vector<std::string> notes = native.notes;
  for (const auto& [entry, note] : native.guesses) {
    if (std::ranges::count(launched, entry) > 0) notes.push_back(note);
  }
  return notes;
}

}  // namespace ptosim::driver
