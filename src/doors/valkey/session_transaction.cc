// MULTI, EXEC, WATCH, and the other commands that the session answers itself.
#include "doors/valkey/session.h"

namespace winnow::valkey {

Result<void> Session::Enqueue(const Request& request) {
  const Strings args = pipeline_.ArgumentsOf(request);
  WINNOW_TRY(ResolveCommand(args));
  if (request.Has(Command::kNotInExec)) return Refuse("Command not allowed inside a transaction");
  if (is_doomed_) return {};
  std::size_t bytes = sizeof request;
  for (const std::string_view argument : args)
    bytes += 2 * sizeof(std::string_view) + argument.size();
  WINNOW_TRY(queued_memory_.Resize(queued_memory_.bytes() + bytes, "the transaction"));
  queued_.requests.push_back({request.command, queued_.arguments.size(), args.size()});
  for (const std::string_view argument : args)
    queued_.arguments.push_back(queued_.copies.Copy(argument));
  return {};
}

Result<void> Session::Watch(Strings names) {
  constexpr std::size_t kWatchBytes = 160;
  if (is_in_multi_) return Refuse("WATCH inside MULTI is not allowed");
  std::size_t bytes = 0;
  for (const std::string_view name : names) bytes += kWatchBytes + name.size();
  WINNOW_TRY(queued_memory_.Resize(queued_memory_.bytes() + bytes, "the transaction"));
  WINNOW_ASSIGN(unpublished_, shared_.keyspace.committer().Watch(state_.db, names, watched_));
  return {};
}

void Session::EndTransaction() {
  is_in_multi_ = is_doomed_ = false;
  queued_.Clear();
  queued_memory_.Set(0);
  shared_.keyspace.committer().Unwatch(watched_);
}

Pause Session::Exec(Turn& turn) {
  run_.list = &queued_;
  run_.requests = queued_.requests;
  run_.watched = &watched_;
  return Start(turn);
}

Pause Session::Control(const Request& request, Turn& turn) {
  const std::string_view name = request.command->name;
  if (name == "exec" && is_in_multi_ && !is_doomed_) return Exec(turn);
  Result<void> done;
  std::string_view answer = "OK";
  if (name == "watch") {
    done = Watch(pipeline_.ArgumentsOf(request).subspan(1));
  } else if (name == "multi") {
    if (std::exchange(is_in_multi_, true)) done = Refuse("MULTI calls can not be nested");
  } else if (name == "quit") {
    is_closing_ = true;
  } else if (name == "unwatch" && is_in_multi_) {
    done = Enqueue(request);
    answer = "QUEUED";
  } else {
    if (name == "exec")
      done = Refuse("EXECABORT Transaction discarded because of previous errors.");
    if (!is_in_multi_ && (name == "exec" || name == "discard")) {
      done = Refuse("{} without MULTI", name == "exec" ? "EXEC" : "DISCARD");
    } else {
      EndTransaction();
    }
  }
  if (name == "reset") {
    SetState({.dialect = {.family = state_.dialect.family}});
    LogOut();
    answer = "RESET";
    const std::scoped_lock lock(shared_.mutex);
    record_->name.clear();
  }
  Reply reply(Output(turn), state_.dialect);
  done ? reply.Simple(answer) : reply.Error(done.error().message);
  ++next_;
  return std::nullopt;
}

}  // namespace winnow::valkey
