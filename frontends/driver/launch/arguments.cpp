#include "frontends/driver/launch/arguments.hpp"

#include <algorithm>
#include <utility>

#include "frontends/driver/io/data.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/npy.hpp"
#include "frontends/driver/io/ranks.hpp"
#include "frontends/support/literal.hpp"

namespace ptosim::driver {
namespace {

using Kind = ir::Type::Kind;

constexpr std::string_view kPyptoPrefix = "__pypto_spmd_";

isa::Scalar number_for(const Argument& argument, isa::DType dtype, const std::string& text, const sim::Location& at) {
  const ir::Type& type = argument.parameter.type;
  const std::optional<isa::Scalar> value = parse_scalar(text, dtype);
  if (!value || (type.kind == Kind::Bool && value->bits > 1)) {
    throw bad_input(at, "{} is not a value of {}, which is {}", text, argument.name,
                    argument.parameter.is_untyped ? fmt::format("a buffer of {}", name_of(dtype)) : type.to_string());
  }
  return *value;
}

/// Numpy lacks some types. Their data comes as its bits, or else as f32, which is rounded.
std::shared_ptr<const std::string> bytes_for(const Argument& argument, isa::DType dtype, const Array& array) {
  const bool numpy_lacks = !numpy_has(dtype);
  if (same_storage(array.dtype, dtype) || (numpy_lacks && array.dtype == isa::unsigned_of_size(size_of(dtype))) ||
      (dtype == isa::DType::F8E4M3 && array.dtype == isa::DType::F8E4M3FN))
    return array.bytes;
  if (!numpy_lacks || is_packed(dtype) || array.dtype != isa::DType::F32) {
    throw bad_input(argument.parameter.location, "the array for {} holds {}, but the kernel takes {}", argument.name,
                    name_of(array.dtype), name_of(dtype));
  }
  return std::make_shared<std::string>(converted(*array.bytes, array.dtype, dtype));
}

/// Each rank takes an equal part.
std::pair<sim::Buffer::Source, int64_t> array_source(const Argument& argument, isa::DType dtype,
                                                     const GivenArgument& given, int rank, int ranks) {
  std::shared_ptr<const std::string> bytes = bytes_for(argument, dtype, *given.array);
  const int64_t count = std::ssize(*bytes) / size_of(dtype);
  if (count != given.count.value_or(count / ranks) * ranks) {
    throw bad_input(given.location, "the array for {} has {} elements; expected {}", argument.name, count,
                    given.count ? fmt::to_string(*given.count * ranks) : "an equal part for each rank");
  }
  const int64_t part = count / ranks * size_of(dtype);
  if (ranks > 1) bytes = std::make_shared<std::string>(*bytes, rank * part, part);
  return {bytes_source(bytes), part};
}

/// The narrowest integer type that has the values of a fill.
isa::DType type_for(const std::string& fill, const sim::Location& at) {
  for (const isa::DType dtype : {isa::DType::U8, isa::DType::I32, isa::DType::I64}) {
    const std::optional<Distribution> distribution = Distribution::parse(fill, isa::DType::F64, at);
    if (distribution ? distribution->suits(dtype) : parse_scalar(fill, dtype).has_value()) return dtype;
  }
  return isa::DType::U8;
}

void bind_buffer(const Kernel& kernel, Arguments& arguments, std::size_t position, const GivenArgument& given,
                 int rank) {
  Argument& argument = arguments.list[position];
  // A case may give the bytes of a type that numpy lacks.
  isa::DType dtype = argument.parameter.type.dtype;
  if (is_low_precision(dtype) || argument.parameter.is_untyped) dtype = given.dtype.value_or(dtype);
  if (argument.parameter.is_untyped && given.array != nullptr) dtype = given.array->dtype;
  argument.has_given_type = given.dtype || given.array != nullptr;
  if (argument.parameter.is_untyped && !given.dtype && given.file && is_npy(path_for_rank(*given.file, rank))) {
    const NpyHeader header = read_npy_header(path_for_rank(*given.file, rank), given.location);
    if (!header.can_hold(dtype)) {
      dtype = header.dtype().value_or(dtype);
      argument.has_given_type = true;
    }
  }
  if (given.value) throw bad_input(given.location, R"({} is a buffer, so it takes "file" or "fill")", argument.name);
  std::optional<int64_t> bytes;
  if (given.count) bytes = *given.count * size_of(dtype);
  sim::Buffer::Source source;
  argument.assumed = !given.file && !given.fill && given.array == nullptr;
  argument.is_null = given.fill == kNullValue;
  const bool is_made = !given.file && given.array == nullptr && !argument.is_null && given.fill != kContextValue;
  if (argument.parameter.is_untyped && !argument.has_given_type && is_made) {
    argument.fill_without_type = given.fill.value_or("");
    if (given.fill) dtype = type_for(*given.fill, given.location);
    if (bytes.value_or(0) % size_of(dtype) != 0)
      throw bad_input(given.location, "{} needs elements of {} bytes, but has {} in all", *given.fill, size_of(dtype),
                      *bytes);
  }
  if (given.fill) argument.distribution = Distribution::parse(*given.fill, dtype, given.location);
  const auto is_among = [&](sim::ArgumentMask ir::Traits::*mask) {
    return argument.assumed && (kernel.all(mask) & sim::argument_bit(position)) != 0;
  };
  if (argument.is_null) {
    bytes = 0;
    source = constant_source({dtype});
    argument.contents = kNullValue;
  } else if (given.file) {
    const DataFile file(path_for_rank(*given.file, rank), dtype, given.count, given.location);
    bytes = file.size_bytes();
    source = file_source(file);
    argument.contents = fmt::format("@{}", given.file->string());
  } else if (given.array != nullptr) {
    std::tie(source, bytes) = array_source(argument, dtype, given, rank, arguments.ranks);
    argument.contents = fmt::format("an array of {} {}", *bytes / size_of(dtype), name_of(dtype));
  } else if (given.fill == kContextValue || is_among(&ir::Traits::contexts)) {
    const auto [context, size] =
        context_source(rank, arguments.ranks, std::ranges::count_if(arguments.list, &Argument::is_buffer));
    source = context;
    bytes = bytes.value_or(size);
    argument.contents = kContextValue;
    argument.fill_without_type.reset();
  } else if ((given.fill && !argument.distribution) || is_among(&ir::Traits::signals)) {
    source = constant_source(number_for(argument, dtype, given.fill.value_or("0"), given.location));
    argument.contents =
        fmt::format("{} in every element{}", given.fill.value_or("0"), given.fill ? "" : ", as it holds signals");
  } else {
    source = arguments.random_contents(position, dtype, rank);
  }
  if (const sim::Limits& limits = arguments.limits; bytes > limits.buffer_bytes) {
    throw bad_input(given.location, "{} is larger than {}; {}", argument.name, sim::size_text(limits.buffer_bytes),
                    how_to_raise(limits, &sim::Limits::buffer_bytes));
  }
  if (rank == 0) argument.value = isa::Pointer{static_cast<int32_t>(arguments.buffers.size())};
  arguments.buffers.emplace_back(argument.name, dtype, bytes, std::move(source), arguments.limits.buffer_bytes);
}

void bind_scalar(Arguments& arguments, std::size_t position, const GivenArgument& given) {
  Argument& argument = arguments.list[position];
  const ir::Type& type = argument.parameter.type;
  if (given.file || given.fill || given.count || given.array != nullptr) {
    throw bad_input(given.location, "{} is a scalar of type {}, so it takes a value", argument.name, type.to_string());
  }
  const std::string& source_name = argument.parameter.name;
  if (type.is_integer() && given.value) {
    argument.core_value = isa::from_name<CoreValue>(*given.value);
  } else if (type.is_integer() && source_name.starts_with(kPyptoPrefix)) {
    argument.core_value = isa::from_name<CoreValue>(source_name.substr(kPyptoPrefix.size()));
  }
  if (argument.core_value) return;
  argument.assumed = !given.value;
  std::string text = given.value.value_or(type.is_integer() ? "0" : "1");
  if (const std::optional<Distribution> distribution = Distribution::parse(text, type.dtype, given.location)) {
    std::array<std::byte, sizeof(uint64_t)> drawn{};
    random_source(type.dtype, *distribution, arguments.seed, position)(0, std::span(drawn).first(size_of(type.dtype)));
    text = isa::Scalar::load(type.dtype, drawn.data()).to_string();
  }
  const isa::Scalar value = number_for(argument, type.dtype, text, given.location);
  argument.value = type.is_integer() ? ir::Slot(ir::wrap(value.bits, type.bit_width())) : ir::Slot(value.real());
}

/// The compiler's output has lost the names of PyPTO's trailing block ids, so they are known by their place.
void bind_unnamed_block_ids(const Kernel& kernel, int block_dim, std::vector<Argument>& list) {
  const auto is_free_i32 = [&](std::size_t i) {
    return list[i].assumed && list[i].parameter.type.matches(ir::Type::of(isa::DType::I32));
  };
  std::size_t end = list.size();
  if (end == kernel.parts.front().function->parameters.size() + 1) {
    --end;
    if (is_free_i32(end)) list[end].core_value = CoreValue::SubblockIndex;
  }
  // With the same constants in every block, all blocks would do the same work, and race.
  const auto is_unnamed = [&](std::size_t i) {
    const std::string& name = list[i].parameter.name;
    return is_free_i32(i) &&
           (name.starts_with("arg") || (kernel.parts.front().function->site->is_in_cpp && name == positional_name(i)));
  };
  if (block_dim > 1 && !kernel.any(&ir::Traits::asks_for_block) && end >= 2 && is_unnamed(end - 2) &&
      is_unnamed(end - 1)) {
    list[end - 2].core_value = CoreValue::BlockIndex;
    list[end - 1].core_value = CoreValue::BlockCount;
  }
}

/// With the same rank everywhere, all ranks would signal one word and wait for another.
void bind_unnamed_rank(const Kernel& kernel, Arguments& arguments) {
  const auto is_rank = [](const Argument& argument) { return argument.core_value == CoreValue::Rank; };
  if (arguments.ranks == 1 || std::ranges::any_of(arguments.list, is_rank)) return;
  std::vector<Argument*> candidates;
  for (std::size_t i = 0; i < arguments.list.size(); ++i) {
    Argument& argument = arguments.list[i];
    if (argument.is_assumed_integer() && !argument.is_buffer() &&
        (kernel.all(&ir::Traits::picks_signal) & sim::argument_bit(i)) != 0)
      candidates.push_back(&argument);
  }
  if (candidates.size() == 1) candidates.front()->core_value = CoreValue::Rank;
  if (candidates.size() < 2) return;
  throw bad_input(candidates.front()->parameter.location,
                  "{} and {} both decide a signal; give their values, as in --arg {}=rank for each rank's own number",
                  candidates[0]->name, candidates[1]->name, candidates[0]->name);
}

/// What the case and the request say about each parameter, by position.
std::vector<GivenArgument> gather(const Kernel& kernel, const Arguments& arguments, const Case& from_case,
                                  const Request& request) {
  std::vector<GivenArgument> given = from_case.arguments;
  given.resize(arguments.list.size());
  const auto position_of = [&](const std::string& name, std::string_view asker) {
    const std::optional<std::size_t> position = arguments.find(name);
    if (position) return *position;
    throw bad_input(kernel.parts.front().function->site->location,
                    "{} names {}, but the kernel has no such parameter among its {}", asker, name, given.size());
  };
  const auto replaced = [&](std::size_t position) -> GivenArgument& {
    const ir::Function::Parameter& parameter = arguments.list[position].parameter;
    const std::optional<isa::DType> dtype = parameter.is_untyped ? given[position].dtype : std::nullopt;
    return given[position] = {.location = parameter.location, .dtype = dtype, .count = given[position].count};
  };
  for (const auto& [name, text] : request.arguments) {
    const std::size_t position = position_of(name, "--arg");
    GivenArgument& entry = replaced(position);
    if (text.starts_with('@')) {
      entry.file = text.substr(1);
    } else {
      (arguments.list[position].is_buffer() ? entry.fill : entry.value) = text;
    }
  }
  for (const Array& array : request.arrays) replaced(position_of(array.name, "args")).array = &array;
  for (const auto& [name, count] : request.counts) given[position_of(name, "--count")].count = count;
  for (std::size_t i = from_case.arguments.size(); i < given.size(); ++i)
    given[i].location = arguments.list[i].parameter.location;
  return given;
}

int64_t value_on(const sim::Core& core, CoreValue value) {
  return std::array{core.block_index(), core.block_count(), core.subblock_index(), core.rank(),
                    core.rank_count()}[isa::index_of(value)];
}

}  // namespace

std::string Argument::value_text() const {
  if (core_value) return std::string(isa::name_of(*core_value));
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer == nullptr) return fmt::to_string(std::get<double>(value));
  return fmt::to_string(parameter.type.bit_width() == 1 ? -*integer : *integer);
}

std::optional<std::size_t> Arguments::find(std::string_view name) const {
  if (name.starts_with('%')) name.remove_prefix(1);
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (name == list[i].name) return i;
  }
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (name == positional_name(i) || name == list[i].parameter.name) return i;
  }
  return std::nullopt;
}

std::set<int> Arguments::buffers_of(sim::ArgumentMask mask) const {
  std::set<int> indices;
  for (std::size_t i = 0; i < list.size(); ++i) {
    for (int rank = 0; rank < ranks && list[i].is_buffer() && (mask & sim::argument_bit(i)) != 0; ++rank)
      indices.insert(index_of(list[i], rank));
  }
  return indices;
}

sim::Buffer::Source Arguments::random_contents(std::size_t position, isa::DType dtype, int rank) const {
  const Argument& argument = list[position];
  const std::size_t stream = position + rank * list.size();
  return argument.distribution ? random_source(dtype, *argument.distribution, seed, stream)
                               : random_source(dtype, argument.range, seed, stream);
}

void Arguments::refill(std::size_t position) {
  for (int rank = 0; rank < ranks; ++rank) {
    sim::Buffer& buffer = buffer_of(list[position], rank);
    buffer = buffer.pristine();
    buffer.replace_source(random_contents(position, buffer.dtype(), rank));
  }
}

bool Arguments::learn_type(std::size_t position, isa::DType dtype) {
  Argument& argument = list[position];
  if (!argument.awaits_type()) return false;
  const std::string fill = *std::exchange(argument.fill_without_type, std::nullopt);
  argument.type_in_use = dtype;
  const sim::Buffer& first = buffer_of(argument);
  const std::optional<isa::Scalar> number = parse_scalar(fill, dtype);
  const bool has_values = argument.distribution ? argument.distribution->suits(dtype) : number || argument.is_free();
  if (is_float(dtype) || is_packed(dtype) || size_of(dtype) == size_of(first.dtype()) || !has_values ||
      first.known_count().value_or(0) * size_of(first.dtype()) % size_of(dtype) != 0)
    return false;
  for (int rank = 0; rank < ranks; ++rank) {
    sim::Buffer& buffer = buffer_of(argument, rank);
    buffer = buffer.pristine();
    buffer.retype(dtype);
    buffer.replace_source(number ? constant_source(*number) : random_contents(position, dtype, rank));
  }
  return true;
}

std::string Arguments::telling_name(std::size_t position) const {
  const std::string& name = list[position].parameter.name;
  const bool is_numbered = name.find_first_not_of("0123456789", name.starts_with("arg") ? 3 : 0) == std::string::npos;
  return is_numbered || find(name) != position ? list[position].name : name;
}

std::string Arguments::name_of(int buffer) const {
  const std::string& name = buffers[buffer].name();
  return ranks == 1 ? name : fmt::format("rank{}/{}", buffer * ranks / std::ssize(buffers), name);
}

std::size_t Arguments::position_of(int buffer) const {
  const auto is_it = [&](const Argument& argument) {
    return argument.is_buffer() && index_of(argument, 0) == buffer % (std::ssize(buffers) / ranks);
  };
  return std::ranges::find_if(list, is_it) - list.begin();
}

sim::ArgumentMask Arguments::assumed_integers() const {
  sim::ArgumentMask mask = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i].is_assumed_integer()) mask |= sim::argument_bit(i);
  }
  return mask;
}

Arguments bind_arguments(const Kernel& kernel, const Case& from_case, const Request& request, int block_dim,
                         int ranks) {
  const std::size_t count = kernel.parameters.size();
  if (from_case.arguments.size() > count) {
    throw bad_input(from_case.arguments[count].location, "the case has {} arguments, but the kernel takes {}",
                    from_case.arguments.size(), count);
  }
  if (count * ranks > kMaxBuffers) {
    throw bad_input(kernel.parts.front().function->site->location, "a launch has at most {} arguments over all ranks",
                    kMaxBuffers);
  }
  Arguments arguments{.ranks = ranks, .seed = request.seed, .limits = request.limits};
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_named = i < from_case.arguments.size() && !from_case.arguments[i].name.empty();
    const std::string name = is_named ? from_case.arguments[i].name : positional_name(i);
    if (std::ranges::count(arguments.list, name, &Argument::name) > 0) {
      throw bad_input(from_case.arguments[std::min(i, from_case.arguments.size() - 1)].location,
                      "two arguments are named {}", name);
    }
    arguments.list.push_back({name, kernel.parameters[i]});
  }

  const std::vector<GivenArgument> given = gather(kernel, arguments, from_case, request);
  for (std::size_t i = 0; i < count; ++i) {
    Argument& argument = arguments.list[i];
    const ir::Type& type = argument.parameter.type;
    if (!argument.is_buffer() && !type.is_integer() && type.kind != Kind::Float) {
      throw bad_input(argument.parameter.location, "a launch passes pointers and scalars, but %{} is {}",
                      argument.parameter.name, type.to_string());
    }
    if (const std::optional<isa::DType> dtype = given[i].dtype; dtype && !argument.parameter.is_untyped) {
      const bool as_bytes = is_low_precision(type.dtype) && same_storage(*dtype, isa::DType::U8);
      if (argument.is_buffer() ? !as_bytes && !same_storage(*dtype, type.dtype)
                               : is_float(*dtype) != is_float(type.dtype)) {
        throw bad_input(given[i].location, "{} is {} in the case, but {} in the kernel", argument.name, name_of(*dtype),
                        type.to_string());
      }
    }
    if (argument.is_buffer()) {
      bind_buffer(kernel, arguments, i, given[i], 0);
    } else {
      bind_scalar(arguments, i, given[i]);
    }
  }
  for (int rank = 1; rank < ranks; ++rank) {
    for (std::size_t i = 0; i < count; ++i) {
      if (arguments.list[i].is_buffer()) bind_buffer(kernel, arguments, i, given[i], rank);
    }
  }
  bind_unnamed_block_ids(kernel, block_dim, arguments.list);
  bind_unnamed_rank(kernel, arguments);
  return arguments;
}

std::vector<sim::Program> programs_of(const Kernel& kernel, const Arguments& arguments) {
  std::vector<sim::Program> programs;
  for (const Kernel::Part& part : kernel.parts) {
    const auto run = [&function = *part.function, &arguments](sim::Core& core) {
      // On A5 an unsplit FIFO has one vector core, and the compiler makes the other skip the whole function.
      const bool second_core_idles =
          core.arch() == isa::Arch::A5 && function.traits.has_unsplit_fifo && !function.traits.asks_for_subblock;
      if (second_core_idles && core.subblock_index() == 1) return;
      std::vector<ir::Slot> values;
      for (const Argument& argument : std::span(arguments.list).first(function.parameters.size())) {
        values.push_back(argument.core_value ? value_on(core, *argument.core_value) : argument.value);
        if (argument.is_buffer())
          values.back() = isa::Pointer{argument.is_null ? -1 : arguments.index_of(argument, core.rank())};
      }
      function.run(core, values);
    };
    programs.push_back({part.kind, part.function->site, run, part.function->traits.is_called_by_runtime});
  }
  return programs;
}

}  // namespace ptosim::driver
