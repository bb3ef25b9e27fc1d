#include "server/signals.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>

namespace winnow {
namespace {

// What follows runs in a signal handler, so it allocates nothing and takes no lock.

// A line of /proc/self/maps is "start-end permissions offset device inode path".
std::string_view FileIfItHolds(std::string_view line, std::uintptr_t address) {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  const char* const dash = std::from_chars(line.begin(), line.end(), start, 16).ptr;
  if (dash != line.end()) std::from_chars(dash + 1, line.end(), end, 16);
  const std::size_t path = line.find('/');
  return address >= start && address < end && path != std::string_view::npos ? line.substr(path)
                                                                             : "";
}

std::string_view FileAt(std::uintptr_t address, std::span<char> line) {
  const int maps = ::open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  std::array<char, 1024> block{};
  std::size_t length = 0;
  for (ssize_t got = 0; (got = ::read(maps, block.data(), block.size())) > 0;) {
    for (const char letter : std::span(block.data(), static_cast<std::size_t>(got))) {
      if (letter != '\n') {
        if (length < line.size()) line[length++] = letter;
        continue;
      }
      const std::string_view file = FileIfItHolds({line.data(), length}, address);
      if (!file.empty()) return file;
      length = 0;
    }
  }
  return "a mapped file";
}

void OnBusError(int /*signal*/, siginfo_t* info, void* /*context*/) {
  std::array<char, 4352> line{};
  for (const std::string_view part :
       {std::string_view("winnow: cannot read "),
        FileAt(reinterpret_cast<std::uintptr_t>(info->si_addr), line),
        std::string_view(": the device failed, or the file was cut short (SIGBUS)\n")}) {
    std::ignore = ::write(STDERR_FILENO, part.data(), part.size());
  }
  ::_exit(1);
}

}  // namespace

SignalQueue::SignalQueue(std::initializer_list<int> signals) {
  ::sigemptyset(&signals_);
  for (const int signal : signals) ::sigaddset(&signals_, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

int SignalQueue::Wait() const {
  int signal = 0;
  ::sigwait(&signals_, &signal);
  return signal;
}

void ReportBusErrors() {
  struct sigaction action{};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
}

}  // namespace winnow
