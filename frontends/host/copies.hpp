// Copies and fills between the host's memory and the device's.
#pragma once

#include "frontends/host/runtime_call.hpp"

namespace ptosim::host {

/// The memory on one side of a copy: `height` rows of `width` bytes, whose starts are `pitch` apart.
struct Rows {
  const void* first = nullptr;
  std::size_t width = 0;
  std::size_t height = 1;
  std::size_t pitch = 0;

  bool is_on_device() const { return DeviceMemory::is_device_address(reinterpret_cast<uint64_t>(first)); }
};

/// Warns of a call that takes the values of these bytes, if nothing has written any of them. Some unwritten bytes are
/// no fault, since an output often has padding.
void warn_if_unwritten(RuntimeCall& call, const Block& block, std::span<const isa::StridedRange> ranges);

/// These two run on a stream, or at once without one. They throw a Misuse for rows that leave their allocation.
void copy_rows(RuntimeCall& call, const Rows& dst, const Rows& src, Stream* stream);
void fill_rows(RuntimeCall& call, const Rows& dst, int value, Stream* stream);

}  // namespace ptosim::host
