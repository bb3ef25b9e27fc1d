#pragma once

#include <csignal>
#include <initializer_list>

namespace winnow {

// Signals that a thread takes when it is ready to, in place of a handler. Making one blocks them in
// the calling thread, and in those that it starts from then on.
class SignalQueue {
 public:
  SignalQueue(std::initializer_list<int> signals);

  // For any thread.
  [[nodiscard]] int Wait() const;

 private:
  sigset_t signals_{};
};

// From now on, a mapped file that cannot be read ends the process with status 1 and a line on
// standard error that names the file.
void ReportBusErrors();

}  // namespace winnow
