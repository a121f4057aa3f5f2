// The streams and events of a device, and the order that they give to its work. All work takes effect when it is asked
// for. The clocks here say which of it a board could still be running.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ptosim::host {

/// What is known to have finished at some point of a program: the number of works of each stream, and the time by then.
struct StreamClock {
  bool covers(std::size_t lane, int64_t count) const { return lane < finished.size() && finished[lane] >= count; }
  void join(const StreamClock& other);

  std::vector<int64_t> finished;  // By Stream::lane.
  double time_us = 0;
};

struct Stream {
  std::string name;
  std::size_t lane = 0;  // Its place in a clock. A later stream reuses the lane of a destroyed one.
  StreamClock clock;     // What has finished when its next work starts.
  bool has_failed = false;
};

struct Event {
  /// The call that made the event, which decides the calls that take it.
  enum class Maker : uint8_t { Plain, WithFlag, ExWithFlag };

  Maker maker = Maker::Plain;
  bool orders_streams = true;
  std::optional<StreamClock> recorded;
};

/// A handle is a number that is never used again, so a call with a destroyed one is caught.
class Streams {
 public:
  Streams() { streams_[nullptr] = {"the default stream"}; }

  /// Without a name, the stream is called by the order of its creation.
  void* create_stream(std::string name = "");
  void* create_event(Event event);
  /// These two return null for a handle that was never given, or that has been destroyed.
  Stream* find_stream(void* handle);
  Event* find_event(void* handle);
  void destroy_stream(void* handle);
  void destroy_event(void* handle) { events_.erase(handle); }

  /// What the host has waited for. All later work of every stream follows it.
  const StreamClock& host() const { return host_; }
  void wait_for(const StreamClock& clock) { host_.join(clock); }
  /// These two also return whether a launch has failed since the last wait.
  bool wait_for(Stream& stream);
  bool wait_for_all();

  /// Adds a work to the stream, and returns its count there.
  int64_t enqueue(Stream& stream);
  /// Returns what has finished once the stream's work so far has.
  StreamClock end_of(const Stream& stream) const;
  /// Gives the stream's latest work its duration. Launches take turns on the device, whichever streams they are on.
  void spend(Stream& stream, double duration_us);

 private:
  void* new_handle();

  std::map<void*, Stream> streams_;
  std::map<void*, Event> events_;
  StreamClock host_;
  std::vector<std::size_t> free_lanes_;
  double busy_until_us_ = 0;
  uint64_t handles_ = 0;
  int64_t numbered_streams_ = 0;
};

}  // namespace ptosim::host
