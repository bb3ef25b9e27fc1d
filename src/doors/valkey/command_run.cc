#include "doors/valkey/command_run.h"

namespace winnow::valkey {
namespace {

constexpr std::size_t kStretchBytesMax = std::size_t{8} << 20;
constexpr std::size_t kStretchReplyBytesMax = std::size_t{1} << 20;

bool IsCommandsOwn(ErrorCode code) {
  using enum ErrorCode;
  return code == kInvalidInput || code == kNotFound || code == kExists || code == kUnsupported ||
         code == kCancelled || code == kDenied;
}

}  // namespace

Result<void> CommandRun::ReadAhead(keyspace::KeyTransaction& keys) const {
  constexpr std::size_t kKeysMax = 128;
  if (requests.size() < 2) return {};
  std::vector<std::string_view> names;
  for (const Request& request : requests) {
    if (names.size() == kKeysMax || !request.Has(Command::kReads | Command::kWrites)) break;
    if (request.Has(Command::kReadsBody)) names.push_back(list->ArgumentsOf(request)[1]);
  }
  return keys.ReadAhead(state.db, names);
}

Result<void> CommandRun::ExecuteOne(const Request& request, keyspace::KeyTransaction& keys,
                                    Reply& reply) {
  Call call{list->ArgumentsOf(request), reply, keys, state, shared, session, waited,
            watched != nullptr};
  session.stop().LiftTimeLimit();
  const std::size_t mark = reply.size();
  Result<void> done = request.command->run(call);
  sequel = call.sequel;
  if (!done && (sequel == Sequel::kWait || !IsCommandsOwn(done.error().code))) return done;
  if (!done) {
    reply.Truncate(mark);
    reply.Error(session.NoteFailure(done.error()), request.Has(Command::kSearch));
  }
  return reply.CheckSize();
}

Result<void> CommandRun::Execute(keyspace::KeyTransaction& keys) {
  executed = 0;
  replies.clear();
  state = state_before;
  sequel = Sequel::kNone;
  Reply reply(replies, state.dialect);
  if (watched != nullptr) {
    WINNOW_ASSIGN(const bool may_run, watched->AreUnchanged(keys));
    may_run ? reply.Array(requests.size()) : reply.NullArray();
    if (!may_run) return {};
  }
  WINNOW_TRY(ReadAhead(keys));
  for (const Request& request : requests) {
    WINNOW_TRY(ExecuteOne(request, keys, reply));
    ++executed;
    if (watched == nullptr &&
        (keys.bytes() > kStretchBytesMax || reply.size() > kStretchReplyBytesMax))
      break;
  }
  return {};
}

}  // namespace winnow::valkey
