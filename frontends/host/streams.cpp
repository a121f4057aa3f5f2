#include "frontends/host/streams.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ptosim::host {

void StreamClock::join(const StreamClock& other) {
  finished.resize(std::max(finished.size(), other.finished.size()));
  for (std::size_t i = 0; i < other.finished.size(); ++i) finished[i] = std::max(finished[i], other.finished[i]);
  time_us = std::max(time_us, other.time_us);
}

void* Streams::new_handle() {
  // A handle needs more than 32 bits, as on a board, so that one which ctypes has cut to an int is caught.
  constexpr uint64_t kFirstHandle = uint64_t{0x5000} << 32;
  const uint64_t handle = kFirstHandle + alignof(std::max_align_t) * ++handles_;
  return reinterpret_cast<void*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

void* Streams::create_stream(std::string name) {
  if (free_lanes_.empty()) free_lanes_.push_back(streams_.size());
  void* handle = new_handle();
  streams_[handle] = {name.empty() ? fmt::format("stream {}", ++numbered_streams_) : std::move(name),
                      free_lanes_.back()};
  free_lanes_.pop_back();
  return handle;
}

void* Streams::create_event(Event event) { return events_.emplace(new_handle(), std::move(event)).first->first; }

Stream* Streams::find_stream(void* handle) {
  const auto found = streams_.find(handle);
  return found != streams_.end() ? &found->second : nullptr;
}

Event* Streams::find_event(void* handle) {
  const auto found = events_.find(handle);
  return found != events_.end() ? &found->second : nullptr;
}

void Streams::destroy_stream(void* handle) {
  wait_for(streams_.at(handle));
  free_lanes_.push_back(streams_.extract(handle).mapped().lane);
}

bool Streams::wait_for(Stream& stream) {
  host_.join(stream.clock);
  return std::exchange(stream.has_failed, false);
}

bool Streams::wait_for_all() {
  bool has_failed = false;
  for (auto& entry : streams_) has_failed = wait_for(entry.second) || has_failed;
  return has_failed;
}

int64_t Streams::enqueue(Stream& stream) {
  stream.clock.join(host_);
  stream.clock.finished.resize(std::max(stream.clock.finished.size(), stream.lane + 1));
  return ++stream.clock.finished[stream.lane];
}

StreamClock Streams::end_of(const Stream& stream) const {
  StreamClock clock = stream.clock;
  clock.join(host_);
  return clock;
}

void Streams::spend(Stream& stream, double duration_us) {
  stream.clock.time_us = busy_until_us_ = std::max(stream.clock.time_us, busy_until_us_) + duration_us;
}

}  // namespace ptosim::host
