#include "frontends/driver/launch/arguments.hpp"

#include <algorithm>
#include <utility>

#include "frontends/driver/io/data.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/npy.hpp"
#include "frontends/driver/io/ranks.hpp"
#include "frontends/support/literal.hpp"
#include "sim/core/core.hpp"

namespace ptosim::driver {
namespace {

isa::Scalar number_for(const Argument& argument, isa::DType dtype, const std::string& text, const sim::Location& at) {
  const ParameterType& type = argument.parameter.type;
  const std::optional<isa::Scalar> value = parse_scalar(text, dtype);
  if (!value || (type.kind == ParameterType::Kind::Bool && value->bits > 1)) {
    throw bad_input(at, "{} is not a value of {}, which is {}", text, argument.name,
                    argument.parameter.is_untyped ? fmt::format("a buffer of {}", name_of(dtype)) : type.spelling);
  }
  return *value;
}

/// Returns an array's bytes in the buffer's type. Data of a type that numpy lacks comes as its bits, or else as f32,
/// which is rounded.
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

/// Returns the contents and the size of one rank's part of an array. Each rank takes an equal part.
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

/// Returns the narrowest of u8, i32 and i64 that can hold the values of a fill.
isa::DType type_for(const std::string& fill, const sim::Location& at) {
  for (const isa::DType dtype : {isa::DType::U8, isa::DType::I32, isa::DType::I64}) {
    const std::optional<Distribution> distribution = Distribution::parse(fill, isa::DType::F64, at);
    if (distribution ? distribution->suits(dtype) : parse_scalar(fill, dtype).has_value()) return dtype;
  }
  return isa::DType::U8;
}

void bind_buffer(Arguments& arguments, std::size_t position, const GivenArgument& given, const ArgumentRole& role,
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
  argument.assumed = role.is_assumed;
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
  } else if (given.fill == kContextValue || role.contents == ArgumentRole::Contents::CommContext) {
    const auto [context, size] =
        context_source(rank, arguments.ranks, std::ranges::count_if(arguments.list, &Argument::is_buffer));
    source = context;
    bytes = bytes.value_or(size);
    argument.contents = kContextValue;
    argument.fill_without_type.reset();
  } else if ((given.fill && !argument.distribution) || role.contents == ArgumentRole::Contents::Signals) {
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

void bind_scalar(Arguments& arguments, std::size_t position, const GivenArgument& given, const ArgumentRole& role) {
  Argument& argument = arguments.list[position];
  const ParameterType& type = argument.parameter.type;
  if (given.file || given.fill || given.count || given.array != nullptr) {
    throw bad_input(given.location, "{} is a scalar of type {}, so it takes a value", argument.name, type.spelling);
  }
  argument.core_value = role.core_value;
  argument.assumed = role.is_assumed;
  if (argument.core_value) return;

  std::string text = given.value.value_or(type.is_integer() ? "0" : "1");
  if (const std::optional<Distribution> distribution = Distribution::parse(text, type.dtype, given.location)) {
    std::array<std::byte, sizeof(uint64_t)> drawn{};
    random_source(type.dtype, *distribution, arguments.seed, position)(0, std::span(drawn).first(size_of(type.dtype)));
    text = isa::Scalar::load(type.dtype, drawn.data()).to_string();
  }
  const isa::Scalar value = number_for(argument, type.dtype, text, given.location);
  argument.value = type.is_integer() ? ArgumentValue(wrap(value.bits, type.bit_width())) : ArgumentValue(value.real());
}

/// Returns what the case and the request say about each parameter, by position.
std::vector<GivenArgument> gather(const Kernel& kernel, const Arguments& arguments, const Case& from_case,
                                  const Request& request) {
  std::vector<GivenArgument> given = from_case.arguments;
  given.resize(arguments.list.size());
  const auto position_of = [&](const std::string& name, std::string_view asker) {
    const std::optional<std::size_t> position = arguments.find(name);
    if (position) return *position;
    throw bad_input(kernel.location(), "{} names {}, but the kernel has no such parameter among its {}", asker, name,
                    given.size());
  };
  const auto replaced = [&](std::size_t position) -> GivenArgument& {
    const Parameter& parameter = arguments.list[position].parameter;
    const std::optional<isa::DType> dtype = parameter.is_untyped ? given[position].dtype : std::nullopt;
    return given[position] = {.location = parameter.location, .dtype = dtype, .count = given[position].count};
  };
  for (const auto& [name, text] : request.arguments.values) {
    const std::size_t position = position_of(name, "--arg");
    GivenArgument& entry = replaced(position);
    if (text.starts_with('@')) {
      entry.file = text.substr(1);
    } else {
      (arguments.list[position].is_buffer() ? entry.fill : entry.value) = text;
    }
  }
  for (const Array& array : request.arguments.arrays) replaced(position_of(array.name, "args")).array = &array;
  for (const auto& [name, count] : request.arguments.counts) given[position_of(name, "--count")].count = count;
  for (std::size_t i = from_case.arguments.size(); i < given.size(); ++i)
    given[i].location = arguments.list[i].parameter.location;
  return given;
}

ArgumentRole role_as_given(const Argument& argument, const GivenArgument& given) {
  ArgumentRole role{argument.name, !given.file && !given.fill && !given.value && given.array == nullptr};
  if (argument.parameter.type.is_integer() && given.value) role.core_value = isa::from_name<CoreValue>(*given.value);
  return role;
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
  const std::size_t count = kernel.parameters().size();
  if (from_case.arguments.size() > count) {
    throw bad_input(from_case.arguments[count].location, "the case has {} arguments, but the kernel takes {}",
                    from_case.arguments.size(), count);
  }
  if (count * ranks > kMaxBuffers) {
    throw bad_input(kernel.location(), "a launch has at most {} arguments over all ranks", kMaxBuffers);
  }
  Arguments arguments{.ranks = ranks, .seed = request.launch.seed, .limits = request.launch.limits};
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_named = i < from_case.arguments.size() && !from_case.arguments[i].name.empty();
    const std::string name = is_named ? from_case.arguments[i].name : positional_name(i);
    if (std::ranges::count(arguments.list, name, &Argument::name) > 0) {
      throw bad_input(from_case.arguments[std::min(i, from_case.arguments.size() - 1)].location,
                      "two arguments are named {}", name);
    }
    arguments.list.push_back({name, kernel.parameters()[i]});
  }

  const std::vector<GivenArgument> given = gather(kernel, arguments, from_case, request);
  std::vector<ArgumentRole> roles(count);
  std::ranges::transform(arguments.list, given, roles.begin(), role_as_given);
  infer_roles(kernel, block_dim, ranks, roles);
  for (std::size_t i = 0; i < count; ++i) {
    Argument& argument = arguments.list[i];
    const ParameterType& type = argument.parameter.type;
    if (!argument.is_buffer() && !type.is_integer() && type.kind != ParameterType::Kind::Float) {
      throw bad_input(argument.parameter.location, "a launch passes pointers and scalars, but %{} is {}",
                      argument.parameter.name, type.spelling);
    }
    if (const std::optional<isa::DType> dtype = given[i].dtype; dtype && !argument.parameter.is_untyped) {
      const bool as_bytes = is_low_precision(type.dtype) && same_storage(*dtype, isa::DType::U8);
      if (argument.is_buffer() ? !as_bytes && !same_storage(*dtype, type.dtype)
                               : is_float(*dtype) != is_float(type.dtype)) {
        throw bad_input(given[i].location, "{} is {} in the case, but {} in the kernel", argument.name, name_of(*dtype),
                        type.spelling);
      }
    }
    if (argument.is_buffer()) {
      bind_buffer(arguments, i, given[i], roles[i], 0);
    } else {
      bind_scalar(arguments, i, given[i], roles[i]);
    }
  }
  for (int rank = 1; rank < ranks; ++rank) {
    for (std::size_t i = 0; i < count; ++i) {
      if (arguments.list[i].is_buffer()) bind_buffer(arguments, i, given[i], roles[i], rank);
    }
  }
  return arguments;
}

std::vector<sim::Program> programs_of(const Kernel& kernel, const Arguments& arguments) {
  return kernel.programs([&arguments](std::size_t position, const sim::Core& core) -> ArgumentValue {
    const Argument& argument = arguments.list[position];
    if (argument.is_buffer()) return isa::Pointer{argument.is_null ? -1 : arguments.index_of(argument, core.rank())};
    return argument.core_value ? value_on(core, *argument.core_value) : argument.value;
  });
}

}  // namespace ptosim::driver
