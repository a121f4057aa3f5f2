#include "frontends/driver/arguments.hpp"

#include <algorithm>

#include "frontends/driver/data.hpp"
#include "frontends/driver/files.hpp"
#include "frontends/ir/literal.hpp"

namespace ptosim::driver {
namespace {

using Kind = ir::Type::Kind;

constexpr std::string_view kPyptoPrefix = "__pypto_spmd_";

std::string positional_name(std::size_t index) { return fmt::format("v{}", index + 1); }

isa::Scalar number_for(const Argument& argument, isa::DType dtype, const std::string& text, const sim::Location& at) {
  const ir::Type& type = argument.parameter.type;
  const std::optional<isa::Scalar> value = parse_scalar(text, dtype);
  if (!value || (type.kind == Kind::Bool && value->bits > 1)) {
    throw bad_input(at, "{} is not a value of {}, which is {}", text, argument.name, type.to_string());
  }
  return *value;
}

void bind_buffer(Arguments& arguments, std::size_t position, const GivenArgument& given) {
  Argument& argument = arguments.list[position];
  // A case may give the bytes of a type that numpy lacks.
  const isa::DType dtype = is_low_precision(argument.parameter.type.dtype)
                               ? given.dtype.value_or(argument.parameter.type.dtype)
                               : argument.parameter.type.dtype;
  if (given.value) throw bad_input(given.location, R"({} is a buffer, so it takes "file" or "fill")", argument.name);
  std::optional<int64_t> bytes;
  if (given.count) bytes = *given.count * size_of(dtype);
  sim::Buffer::Source source;
  if (given.file) {
    const DataFile file(*given.file, dtype, given.count, given.location);
    bytes = file.size_bytes();
    source = file_source(file);
    arguments.files.push_back(*given.file);
  } else if (given.fill) {
    source = constant_source(number_for(argument, dtype, *given.fill, given.location));
  } else {
    source = random_source(dtype, argument.range, arguments.seed, position);
    argument.assumed = true;
  }
  if (bytes > sim::Buffer::kMaxBytes) {
    throw bad_input(given.location, "{} is larger than {} GiB", argument.name, sim::Buffer::kMaxBytes >> 30);
  }
  argument.value = isa::Pointer{static_cast<int32_t>(arguments.buffers.size())};
  arguments.buffers.emplace_back(argument.name, dtype, bytes, std::move(source));
}

void bind_scalar(Argument& argument, const GivenArgument& given) {
  const ir::Type& type = argument.parameter.type;
  if (given.file || given.fill || given.count) {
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
  const isa::Scalar value =
      number_for(argument, type.dtype, given.value.value_or(type.is_integer() ? "0" : "1"), given.location);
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
  const auto is_unnamed = [&](std::size_t i) { return is_free_i32(i) && list[i].parameter.name.starts_with("arg"); };
  if (block_dim > 1 && !kernel.any(&ir::Traits::asks_for_block) && end >= 2 && is_unnamed(end - 2) &&
      is_unnamed(end - 1)) {
    list[end - 2].core_value = CoreValue::BlockIndex;
    list[end - 1].core_value = CoreValue::BlockCount;
  }
}

/// What the case and the request say about each parameter, by position.
std::vector<GivenArgument> gather(const Kernel& kernel, const Arguments& arguments, const Case& from_case,
                                  const Request& request) {
  std::vector<GivenArgument> given = from_case.arguments;
  given.resize(arguments.list.size());
  for (const auto& [name, text] : request.arguments) {
    const std::optional<std::size_t> position = arguments.find(name);
    if (!position) {
      throw bad_input(kernel.parts.front().function->site->location,
                      "--arg names {}, but the kernel has no such parameter among its {}", name, given.size());
    }
    const Argument& argument = arguments.list[*position];
    GivenArgument& entry = given[*position];
    entry = {.location = argument.parameter.location, .count = entry.count};
    if (text.starts_with('@')) {
      entry.file = text.substr(1);
    } else {
      (argument.is_buffer() ? entry.fill : entry.value) = text;
    }
  }
  return given;
}

int64_t value_on(const sim::Core& core, CoreValue value) {
  if (value == CoreValue::SubblockIndex) return core.subblock_index();
  return value == CoreValue::BlockIndex ? core.block_index() : core.block_count();
}

}  // namespace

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

sim::ArgumentMask Arguments::assumed_integers() const {
  sim::ArgumentMask mask = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i].is_assumed_integer()) mask |= sim::argument_bit(i);
  }
  return mask;
}

Arguments bind_arguments(const Kernel& kernel, const Case& from_case, const Request& request, int block_dim) {
  const std::size_t count = kernel.parameters.size();
  if (from_case.arguments.size() > count) {
    throw bad_input(from_case.arguments[count].location, "the case has {} arguments, but the kernel takes {}",
                    from_case.arguments.size(), count);
  }
  Arguments arguments{.seed = request.seed};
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
    if (const std::optional<isa::DType> dtype = given[i].dtype) {
      const bool as_bytes = is_low_precision(type.dtype) && same_storage(*dtype, isa::DType::U8);
      if (argument.is_buffer() ? !as_bytes && !same_storage(*dtype, type.dtype)
                               : is_float(*dtype) != is_float(type.dtype)) {
        throw bad_input(given[i].location, "{} is {} in the case, but {} in the kernel", argument.name, name_of(*dtype),
                        type.to_string());
      }
    }
    if (argument.is_buffer()) {
      bind_buffer(arguments, i, given[i]);
    } else {
      bind_scalar(argument, given[i]);
    }
  }
  bind_unnamed_block_ids(kernel, block_dim, arguments.list);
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
      }
      function.run(core, values);
    };
    programs.push_back({part.kind, part.function->site, run});
  }
  return programs;
}

}  // namespace ptosim::driver
