#pragma once

#include "access/users.h"
#include "base/executor.h"
#include "watch/session_registry.h"

namespace winnow {

// Looks at every session a few times a second. It cancels a statement that has passed the limit on
// time, whatever that is doing or waiting for, and ends a connection whose user has changed.
class Watchdog {
 public:
  // All three must outlive it.
  Watchdog(SessionRegistry& sessions, Users& users, Executor& timers, Users::Warn warn);
  ~Watchdog() { tasks_.Close(); }

 private:
  void Look();

  SessionRegistry& sessions_;
  Users& users_;
  Executor& timers_;
  const Users::Warn warn_;
  TaskScope tasks_;
};

}  // namespace winnow
