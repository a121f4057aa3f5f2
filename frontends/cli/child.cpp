#include "frontends/cli/child.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <system_error>

namespace ptosim::cli {
namespace {

/// Calls `move`, a read or a write, until it has transferred all the bytes. Returns false if it fails before that.
template <typename Byte, typename Move>
bool move_all(Byte* bytes, std::size_t size, Move move) {
  while (size > 0) {
    const ssize_t moved = move(bytes, size);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes += moved;
    size -= moved;
  }
  return true;
}

[[noreturn]] void live(const std::function<void(const Socket&)>& body, int descriptor) {
  int status = 0;
  try {
    body(Socket(descriptor));
  } catch (const std::exception& error) {
    std::cerr << "ptosim: error: " << error.what() << '\n';
    status = 2;
  }
  _exit(status);
}

}  // namespace

void Socket::send(std::string_view message) const {
  const auto put = [this](const char* bytes, std::size_t size) {
    return ::send(descriptor_, bytes, size, MSG_NOSIGNAL);
  };
  const std::size_t size = message.size();
  const std::string framed = std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(message);
  move_all(framed.data(), framed.size(), put);
}

std::optional<std::string> Socket::receive() const {
  const auto get = [this](char* bytes, std::size_t size) { return read(descriptor_, bytes, size); };
  std::size_t size = 0;
  if (!move_all(reinterpret_cast<char*>(&size), sizeof(size), get)) return std::nullopt;
  std::string message(size, '\0');
  return move_all(message.data(), size, get) ? std::optional(std::move(message)) : std::nullopt;
}

Child::Child(const std::function<void(const Socket&)>& body) {
  std::cout.flush();
  std::array<int, 2> ends{};
  {
    const SignalBlocker whole;
    pid_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process for the kernel");
    if (pid_ > 0) cleanup_.emplace(pid_);
  }
  close(ends[pid_ == 0 ? 0 : 1]);
  socket_ = Socket(ends[0]);
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  live(body, ends[1]);
}

Child::~Child() {
  // Children that were forked later hold a copy of this end, so closing it would not tell this child to stop.
  shutdown(socket_.descriptor(), SHUT_RDWR);
  if (cleanup_) {
    if (std::uncaught_exceptions() > 0) kill(pid_, SIGTERM);
    end();
  }
  close(socket_.descriptor());
}

int Child::end() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  cleanup_.reset();
  return status;
}

void Child::stop() {
  constexpr int kPatienceMilliseconds = 3000;
  kill(pid_, SIGTERM);
  // poll() reports a hang-up even if no event is asked for. It comes once the child and its own children have gone.
  pollfd end_of_child{socket_.descriptor(), 0};
  poll(&end_of_child, 1, kPatienceMilliseconds);
  kill(pid_, SIGKILL);
  end();
}

}  // namespace ptosim::cli
