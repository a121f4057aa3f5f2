#include "frontends/cpp/run/register_call.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "isa/scope/arithmetic.hpp"
#include "isa/scope/vpto/table.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::cpp {
namespace {

namespace scope = isa::scope;
using isa::DType;
using scope::Builtin;
using Given = abi::RegisterArgument;
using Role = Builtin::Argument::Kind;
using Shape = scope::Parameter::Shape;
using Source = RegisterCall::Scalar::Kind;

/// Returns the piece with this number, of a text that `separator` cuts up. It is empty if there are fewer.
std::string_view piece_of(std::string_view text, char separator, int number) {
  for (; number > 0 && text.find(separator) != std::string_view::npos; --number)
    text.remove_prefix(text.find(separator) + 1);
  return number != 0 ? "" : text.substr(0, text.find(separator));
}

DType dtype_of(const Given& given) {
  return given.element < abi::Element::Bool ? static_cast<DType>(given.element) : DType::U8;
}

int64_t integer_at(const std::byte* place, DType dtype) {
  return scope::with_integer_type(
      dtype, [&]<typename Number>(Number) { return static_cast<int64_t>(+scope::lane_at<Number>(place, 0)); });
}

/// Works out the signature of one call, and from it the call's form.
class CallBinder {
 public:
  CallBinder(const Builtin& builtin, const Given* given) : builtin_(builtin), row_(builtin.row), given_(given) {}

  RegisterCall bind() {
    if (row_->name == "vsunpack" && !info_of(dtype_of(given_[1])).is_signed) row_ = scope::find_row("vzunpack");
    signature_.modes.resize(row_->modes.size());
    if (!builtin_.mode.empty()) take_mode(builtin_.mode);
    for (std::size_t i = 0; given_[i].kind != Given::Kind::End; ++i) {
      const Role role = i < builtin_.arguments.size() ? builtin_.arguments[i].kind : Role::Mode;
      if (role == Role::Mode) take_option(i);
      if (role == Role::Post) updates_ = given_[i].value != 0;
      if (role == Role::Flushed) call_.flushed = static_cast<int8_t>(i);
      if (role != Role::Address) continue;
      if (given_[i].kind != Given::Kind::Address) throw isa::invalid("argument {} must be a vector_address", i + 1);
      call_.address = static_cast<int8_t>(i);
    }
    // C++ leaves out a mode that has no other choice.
    for (const scope::Mode& mode : row_->modes) {
      if (mode.choices.size() == 1) take_mode(mode.choices.front());
    }
    for (std::size_t i = 0; i < row_->operands.size(); ++i) add_operand(i);
    for (std::size_t i = 0; i < row_->results.size(); ++i) add_result(i);
    if (signature_.merges && call_.results.empty()) throw isa::invalid("it has no merging mode");
    if (signature_.merges) call_.sources.push_back(call_.results.front());
    scope::Form& form = call_.op.form = scope::bind(*row_, signature_);
    if (stores_count_) form.modes[0] = 1;
    if (form.touches_ub() && !(is_store(*form.traffic) ? call_.sources : call_.results).empty())
      call_.named = (is_store(*form.traffic) ? call_.sources : call_.results).front();
    call_.reads_vector_mask = row_->name.starts_with("movp_");
    return std::move(call_);
  }

 private:
  /// Gives a word to the mode of the row that has it, and returns false if none has.
  bool take_mode(std::string_view word) {
    for (std::size_t i = 0; i < row_->modes.size(); ++i) {
      if (!signature_.modes[i].empty() || std::ranges::count(row_->modes[i].choices, word) == 0) continue;
      signature_.modes[i] = word;
      return true;
    }
    return false;
  }

  void take_option(std::size_t i) {
    if (given_[i].kind != Given::Kind::Option)
      throw isa::invalid("argument {} must be a constant that picks a mode, such as MODE_ZEROING", i + 1);
    const std::string_view words = piece_of(given_[i].words, ' ', given_[i].value);
    if (words == "ZEROING" || words == "MERGING") return static_cast<void>(signature_.merges = words == "MERGING");
    if (row_->name == "vsqz" && words.ends_with("STORED")) return static_cast<void>(stores_count_ = words == "STORED");
    for (int k = 0; !piece_of(words, '|', k).empty(); ++k) {
      if (take_mode(piece_of(words, '|', k))) return;
    }
    if (words == "POST_UPDATE") throw isa::invalid("POST_UPDATE needs a pointer variable, which it moves on");
    throw isa::invalid("argument {} is the mode {}, which this form does not take", i + 1,
                       words.size() > 1 || std::isupper(words.empty() ? 0 : words[0]) != 0
                           ? std::string(piece_of(words, '|', 0))
                           : std::to_string(given_[i].value));
  }

  /// Returns the position of the argument that stands for a result or an operand, or kNone.
  int8_t argument_for(int8_t Builtin::Argument::*side, std::size_t position) const {
    const auto found = std::ranges::find(builtin_.arguments, static_cast<int8_t>(position), side);
    return found == builtin_.arguments.end() ? RegisterCall::kNone
                                             : static_cast<int8_t>(found - builtin_.arguments.begin());
  }

  scope::Type type_of(int8_t argument) const {
    const Given& given = given_[argument];
    switch (given.kind) {
      case Given::Kind::Vector: return scope::Type::vector(dtype_of(given));
      case Given::Kind::Mask: return scope::Type::mask(1);
      case Given::Kind::Align: return {scope::Type::Kind::Align};
      case Given::Kind::Pointer: return {scope::Type::Kind::Pointer, dtype_of(given)};
      default:
        if (given.kind == Given::Kind::Number && given.element != abi::Element::Other)
          return {scope::Type::Kind::Scalar, dtype_of(given)};
        throw isa::invalid("argument {} is no register, number or pointer that it can take", argument + 1);
    }
  }

  /// Returns the element type of the op, to which C++ converts its scalars.
  DType own_dtype() const {
    const auto vector = std::ranges::find(row_->operands, Shape::Vector, &scope::Parameter::shape);
    return dtype_of(given_[vector == row_->operands.end()
                               ? 0
                               : argument_for(&Builtin::Argument::operand, vector - row_->operands.begin())]);
  }

  void add_scalar(const scope::Parameter& parameter, RegisterCall::Scalar scalar) {
    const bool is_value = parameter.shape == Shape::Value || parameter.shape == Shape::Any;
    scalar.wanted = is_value ? own_dtype() : parameter.dtype;
    if (scalar.kind == Source::Integer && (is_float(scalar.given) || is_float(scalar.wanted)))
      scalar.kind = Source::Value;
    signature_.operands.push_back(
        {parameter.shape == Shape::Index ? scope::Type::Kind::Index : scope::Type::Kind::Scalar, scalar.wanted});
    signature_.constants.resize(signature_.operands.size());
    if (scalar.kind == Source::Constant) signature_.constants.back() = scalar.constant;
    call_.scalars.push_back(scalar);
  }

  void add_operand(std::size_t i) {
    const scope::Parameter& parameter = row_->operands[i];
    if (parameter.is_optional && !updates_) return;
    const int8_t argument = argument_for(&Builtin::Argument::operand, i);
    if (argument == RegisterCall::kNone) {
      if (parameter.is_optional || parameter.name == "repeat_stride") return;
      signature_.operands.push_back(scope::Type::mask(1));
      return call_.sources.push_back(argument);
    }
    const Role role = builtin_.arguments[argument].kind;
    if (role == Role::Address) return add_scalar(parameter, {});
    if (given_[argument].kind == Given::Kind::Option && (parameter.name == "part" || parameter.name == "bin"))
      return add_scalar(parameter, {.constant = given_[argument].value});
    const scope::Type type = type_of(argument);
    if (type.kind == scope::Type::Kind::Scalar && parameter.shape > Shape::Pointer) {
      if (role != Role::Strides) return add_scalar(parameter, {Source::Integer, argument, type.dtype});
      add_scalar(parameter, {Source::HighHalf, argument, type.dtype});
      return add_scalar(row_->operands[i + 1], {Source::LowHalf, argument, type.dtype});
    }
    signature_.operands.push_back(type);
    if (type.is_register()) call_.sources.push_back(argument);
    if (type.kind == scope::Type::Kind::Pointer) call_.scalars.push_back({Source::Pointer, call_.pointer = argument});
  }

  void add_result(std::size_t i) {
    const int8_t argument = argument_for(&Builtin::Argument::result, i);
    if (argument == RegisterCall::kNone || (row_->results[i].is_optional && !updates_)) return;
    const scope::Type type = type_of(argument);
    signature_.results.push_back(type);
    if (type.is_register()) return call_.results.push_back(argument);
    const bool is_pointer = type.kind == scope::Type::Kind::Pointer;
    if (updates_) call_.updated = {is_pointer ? Source::Pointer : Source::Integer, argument, type.dtype};
  }

  const Builtin& builtin_;
  const scope::Row* row_;
  const Given* given_;
  scope::Signature signature_{.dialect = isa::Dialect::Library};
  RegisterCall call_;
  bool updates_ = true;
  bool stores_count_ = false;  // It is a vsqz that tells the next vstur how many bytes it has kept.
};

}  // namespace

scope::Scalars RegisterCall::scalars_from(const std::byte* const* places) const {
  scope::Scalars numbers{};
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    const Scalar& scalar = scalars[i];
    const std::byte* place = scalar.kind == Source::Constant ? nullptr : places[scalar.argument];
    int64_t& number = numbers[i];
    switch (scalar.kind) {
      case Source::Constant: number = scalar.constant; break;
      case Source::Pointer: {
        // The low half is signed, and a bare offset, which no cast has moved to UB, stands for itself.
        const auto word = scope::lane_at<uint64_t>(place, 0);
        number = static_cast<int32_t>(word);
        if (word - number > abi::on_chip_pointer(0, 0)) throw isa::invalid("its pointer must point into UB");
        if (address != kNone) number += static_cast<int32_t>(scope::lane_at<int64_t>(places[address], 0));
        break;
      }
      case Source::Integer:
        number = integer_at(place, scalar.given);
        number = integer_at(reinterpret_cast<const std::byte*>(&number), scalar.wanted);
        break;
      case Source::Value: {
        const isa::Scalar value = isa::Scalar::load(scalar.given, place);
        number = static_cast<int64_t>(scalar.given == scalar.wanted ? value.bits : value.as(scalar.wanted).bits);
        break;
      }
      case Source::HighHalf: number = static_cast<int16_t>(integer_at(place, scalar.given) >> 16); break;
      case Source::LowHalf: number = static_cast<int16_t>(integer_at(place, scalar.given)); break;
    }
  }
  return numbers;
}

void RegisterCall::update(std::byte* const* places, int64_t value) const {
  std::byte* place = places[updated.argument];
  if (updated.kind == Source::Pointer) return scope::set_lane(place, 0, abi::on_chip_pointer(0, 0) + value);
  scope::set_lane(place, 0, static_cast<uint32_t>(value));
}

RegisterCall bind_register_call(const Builtin& builtin, const abi::RegisterArgument* arguments) {
  return CallBinder(builtin, arguments).bind();
}

}  // namespace ptosim::cpp
