#include "frontends/cpp/source/leftover.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace ptosim::cpp {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
constexpr unsigned kSecondsForChildren = 2;

thread_local Leftover* latest = nullptr;

sigset_t interrupts() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : kInterrupts) sigaddset(&set, signal);
  return set;
}

/// With system calls alone, as it runs in a signal handler.
void remove_path(const char* path) {
  if (unlink(path) == 0) return;
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  alignas(dirent64) std::array<char, 4096> entries;
  for (ssize_t size = 0; folder >= 0 && (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size; at += reinterpret_cast<const dirent64*>(&entries[at])->d_reclen)
      unlinkat(folder, reinterpret_cast<const dirent64*>(&entries[at])->d_name, 0);
  }
  rmdir(path);
}

}  // namespace

Uninterrupted::Uninterrupted() {
  const sigset_t set = interrupts();
  pthread_sigmask(SIG_BLOCK, &set, &before_);
}

Uninterrupted::~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void Leftover::enlist() {
  const Uninterrupted whole;
  owner_ = getpid();
  earlier_ = latest;
  if (earlier_ != nullptr) earlier_->later_ = this;
  latest = this;
}

Leftover::~Leftover() {
  const Uninterrupted whole;
  if (earlier_ != nullptr) earlier_->later_ = later_;
  (later_ != nullptr ? later_->earlier_ : latest) = earlier_;
}

void Leftover::clear_and_die(int signal) {
  const auto for_own = [self = getpid()](bool children, auto act) {
    for (const Leftover* each = latest; each != nullptr; each = each->earlier_) {
      if (each->owner_ == self && (each->child_ > 0) == children) act(*each);
    }
  };
  const auto remove = [](const Leftover& each) { remove_path(each.path_.c_str()); };
  for_own(true, [](const Leftover& each) {
    kill(getpgid(each.child_) == each.child_ ? -each.child_ : each.child_, SIGTERM);
  });
  for_own(false, remove);
  // A child that will not stop must not keep this process alive. One that does may have written until then.
  std::signal(SIGALRM, SIG_DFL);
  alarm(kSecondsForChildren);
  for_own(true, [](const Leftover& each) { waitpid(each.child_, nullptr, 0); });
  for_own(false, remove);
  // A shell stops a script only if the program dies of the signal.
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void Leftover::clear_on_interrupt() {
  for (const int signal : kInterrupts) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = clear_and_die;
    action.sa_mask = interrupts();
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace ptosim::cpp
