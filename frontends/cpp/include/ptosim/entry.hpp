// What the code that ptosim adds to a source calls: to describe an entry, and to launch a kernel from the host.
#pragma once

#include <typeinfo>

#include "ptosim/numbers.hpp"

namespace ptosim::abi {

template <typename T>
inline constexpr Parameter kParameterOf{kElementOf<std::remove_pointer_t<T>>, std::is_pointer_v<T>};

template <auto Function, typename... Parameters>
struct EntryOf {
  static constexpr Parameter kParameters[] = {kParameterOf<Parameters>..., {}};

  template <size_t... I>
  static void run([[maybe_unused]] const uint64_t* arguments) {
    Function(*(std::remove_reference_t<Parameters>*)(arguments + I)...);
  }
};

template <typename T, T... I>
struct Indices {};
#ifdef __clang__
template <size_t Count>
using IndicesUpTo = __make_integer_seq<Indices, size_t, Count>;
#else
template <size_t Count>
using IndicesUpTo = Indices<size_t, __integer_pack(Count)...>;
#endif

template <auto Function, typename... Parameters, size_t... I>
constexpr Entry describe(Indices<size_t, I...> /*indices*/) {
  using Own = EntryOf<Function, Parameters...>;
  return {Own::kParameters, sizeof...(I), Own::template run<I...>};
}

template <auto Function, typename Result, typename... Parameters>
constexpr Entry describe(Result (* /*function*/)(Parameters...)) {
  return describe<Function, Parameters...>(IndicesUpTo<sizeof...(Parameters)>());
}

/// A source's builds for the device, as they lie in a host program. A kind of core that it has no build for is null.
struct Binary {
  const char* source;
  int arch;
  const char* begin[2];  // Cube, then vector.
  const char* end[2];
};

/// The bit of Global::kinds for a kernel with vector work alone, which is taken for a mixed one by a guess.
inline constexpr int kIsGuessedMixed = 4;

/// A __global__ function, as its stand-in on the host describes it.
struct Global {
  const Binary* binary;
  int kinds;  // A bit for each build that it runs.
  const char* name;
  const char* local_type;  // The mangled name of a type inside the function, which holds the function's own.
  const char* file;
  int line;
  const char* parameters;  // Their names, each with a space after it.
};

/// Where a `<<<` stands in the source.
struct LaunchPlace {
  const char* file;
  int line;
  int column;
};

/// Called as a program or a library is loaded, for each source with kernels.
void announce(const Binary& binary);
/// Keeps a copy of a call until its launch. `addresses` has one for each parameter, or zero.
void hold(const Global& function, const uint64_t* addresses, size_t count, const void* closure, size_t closure_bytes,
          void (*run)(const void* closure, void* device_function));
void launch_held(const LaunchPlace& place, int64_t blocks, void* stream);
/// The body of a device function on the host. It ends the program.
[[noreturn]] void refuse_on_host(const char* function);

/// `kernel<<<blocks, x, stream>>>(arguments)` becomes `kernel(arguments), launch(place, blocks, x, stream)`.
template <typename Unused = decltype(nullptr)>
void launch(const LaunchPlace& place, int64_t blocks, Unused /*l2_control*/ = {}, void* stream = nullptr) {
  launch_held(place, blocks, stream);
}

template <typename T>
uint64_t address_in(const T& value) {
  if constexpr (std::is_pointer_v<T>) return reinterpret_cast<uint64_t>(value);
  return 0;
}

/// The body of a __global__ function on the host.
template <typename... Parameters>
void defer(const Global& function, Parameters... arguments) {
  const auto closure = [=](void* device_function) {
    reinterpret_cast<void (*)(Parameters...)>(device_function)(arguments...);
  };
  const uint64_t addresses[] = {address_in(arguments)..., 0};
  hold(function, addresses, sizeof...(Parameters), &closure, sizeof closure,
       [](const void* copy, void* device_function) { (*static_cast<decltype(&closure)>(copy))(device_function); });
}

}  // namespace ptosim::abi
