// The calls of the ACL runtime for streams and events.
// NOLINTBEGIN(readability-identifier-naming)
#include "frontends/host/runtime_call.hpp"
#include "runtime/rt.h"

namespace ptosim::host {
namespace {

void synchronise(RuntimeCall& call, Stream* stream) {
  if (call.device.wait_for(stream)) call.status = ACL_ERROR_RT_AICORE_EXCEPTION;
}

void create_event(RuntimeCall& call, aclrtEvent* event, Event::Maker maker, uint32_t flags) {
  if ((flags & ~(ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE)) != 0)
    throw Misuse(fmt::format("ptosim lacks the flags {:#x}", flags));
  RuntimeCall::give(event, call.device.streams.create_event({maker, (flags & ACL_EVENT_SYNC) != 0}));
}

}  // namespace

extern "C" {

aclError aclrtCreateStream(aclrtStream* stream) {
  return RuntimeCall::run("aclrtCreateStream",
                          [&](RuntimeCall& call) { RuntimeCall::give(stream, call.device.streams.create_stream()); });
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t flags) {
  return RuntimeCall::run("aclrtCreateStreamWithConfig", [&](RuntimeCall& call) {
    if ((flags & ~(ACL_STREAM_FAST_LAUNCH | ACL_STREAM_FAST_SYNC)) != 0)
      throw Misuse(fmt::format("ptosim lacks the flags {:#x}", flags));
    RuntimeCall::give(stream, call.device.streams.create_stream());
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return RuntimeCall::run("aclrtDestroyStream", [&](RuntimeCall& call) {
    if (stream == nullptr) throw Misuse("the default stream cannot be destroyed");
    call.device.wait_for(&call.stream(stream));
    call.device.streams.destroy_stream(stream);
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return RuntimeCall::run("aclrtSynchronizeStream",
                          [&](RuntimeCall& call) { synchronise(call, &call.stream(stream)); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t /*milliseconds*/) {
  return RuntimeCall::run("aclrtSynchronizeStreamWithTimeout",
                          [&](RuntimeCall& call) { synchronise(call, &call.stream(stream)); });
}

aclError aclrtSynchronizeDevice() {
  return RuntimeCall::run("aclrtSynchronizeDevice", [](RuntimeCall& call) { synchronise(call, nullptr); });
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t /*milliseconds*/) { return aclrtSynchronizeDevice(); }

// A query always says that the work has finished, and the host may rely on that as on a wait.
aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  return RuntimeCall::run("aclrtStreamQuery", [&](RuntimeCall& call) {
    call.device.wait_for(call.stream(stream).clock);
    RuntimeCall::give(status, ACL_STREAM_STATUS_COMPLETE);
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return RuntimeCall::run("aclrtQueryEventStatus", [&](RuntimeCall& call) {
    const Event& own = call.event(event);
    if (own.recorded) call.device.wait_for(*own.recorded);
    const bool is_complete = own.recorded || own.maker == Event::Maker::ExWithFlag;
    RuntimeCall::give(status, is_complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY);
  });
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  return RuntimeCall::run("aclrtCreateEvent",
                          [&](RuntimeCall& call) { create_event(call, event, Event::Maker::Plain, ACL_EVENT_SYNC); });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags) {
  return RuntimeCall::run("aclrtCreateEventWithFlag",
                          [&](RuntimeCall& call) { create_event(call, event, Event::Maker::WithFlag, flags); });
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags) {
  return RuntimeCall::run("aclrtCreateEventExWithFlag",
                          [&](RuntimeCall& call) { create_event(call, event, Event::Maker::ExWithFlag, flags); });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return RuntimeCall::run("aclrtDestroyEvent", [&](RuntimeCall& call) {
    call.event(event);
    call.device.streams.destroy_event(event);
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return RuntimeCall::run("aclrtRecordEvent", [&](RuntimeCall& call) {
    call.event(event).recorded = call.device.streams.end_of(call.stream(stream));
    call.device.keeps_time = true;
  });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return RuntimeCall::run("aclrtResetEvent", [&](RuntimeCall& call) {
    call.stream(stream);
    Event& own = call.event(event);
    if (own.maker == Event::Maker::ExWithFlag || !own.orders_streams)
      throw Misuse("only an event from aclrtCreateEventWithFlag with ACL_EVENT_SYNC can be reset");
    own.recorded.reset();
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return RuntimeCall::run("aclrtStreamWaitEvent", [&](RuntimeCall& call) {
    const Event& own = call.event(event);
    if (!own.orders_streams) throw Misuse("the event was created without ACL_EVENT_SYNC");
    if (!own.recorded && own.maker == Event::Maker::WithFlag)
      throw Misuse("ptosim lacks a wait for an event that is yet to be recorded");
    call.stream(stream).clock.join(own.recorded.value_or(StreamClock()));
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return RuntimeCall::run("aclrtSynchronizeEvent", [&](RuntimeCall& call) {
    call.device.wait_for(call.event(event).recorded.value_or(StreamClock()));
  });
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  return RuntimeCall::run("aclrtEventElapsedTime", [&](RuntimeCall& call) {
    const std::optional<StreamClock>& first = call.event(start).recorded;
    const std::optional<StreamClock>& last = call.event(end).recorded;
    if (!first || !last) throw Misuse("an event was never recorded");
    RuntimeCall::give(milliseconds, static_cast<float>((last->time_us - first->time_us) / 1000));
  });
}

rtError_t rtStreamCreate(rtStream_t* stream, int32_t /*priority*/) { return aclrtCreateStream(stream); }
rtError_t rtStreamSynchronize(rtStream_t stream) { return aclrtSynchronizeStream(stream); }
rtError_t rtStreamDestroy(rtStream_t stream) { return aclrtDestroyStream(stream); }
}

}  // namespace ptosim::host
// NOLINTEND(readability-identifier-naming)
