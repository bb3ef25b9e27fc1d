#include "doors/valkey/session.h"

#include <algorithm>

#include "base/text.h"
#include "net/visitor.h"

namespace winnow::valkey {
namespace {

constexpr std::size_t kParsedRequestsMax = 1024;
constexpr std::size_t kHeldRepliesMax = 16384;
constexpr std::size_t kStrangersBytesMax = std::size_t{16} << 10;
constexpr Duration kIndexPoll = std::chrono::milliseconds(5);

// A web page can make a browser send these to a port of its own machine.
bool LooksLikeHttp(Strings line) {
  return IsOneOf(line[0], {"post", "host:"}) ||
         (line.size() == 3 && line[1].starts_with('/') && line[2].starts_with("HTTP/1."));
}

// Its name, with its key or its index and query. It has no value, and so no password either.
std::string Summary(const Request& request, Strings args) {
  constexpr std::size_t kShownBytesMax = 1024;
  const std::size_t shown = request.Has(Command::kSearch)      ? 3
                            : request.command->keys.first == 1 ? 2
                                                               : 1;
  std::string text(args[0]);
  for (const std::string_view word : args.subspan(1, std::min(shown, args.size()) - 1)) {
    text.append(" ").append(Shortened(word, kShownBytesMax));
  }
  return text;
}

}  // namespace

Session::Session(Shared& shared, Peer& peer)
    : shared_(shared),
      peer_(peer),
      handle_(shared.sessions.Add(VisitorOf(peer, Protocol::kValkey))),
      run_{shared, *handle_},
      queued_memory_(shared.store().runtime().memory, MemoryUse::kQueries) {
  ++shared.connections;
  LogOut();
  write_.work = [this](keyspace::KeyTransaction& keys) { return run_.Execute(keys); };
  const std::scoped_lock lock(shared.mutex);
  record_ = &shared.clients[handle_->id()];
  record_->session = handle_.get();
  record_->since = shared.clock().Elapsed();
}

Session::~Session() {
  shared_.keyspace.committer().Unwatch(watched_);
  shared_.sessions.Remove(*handle_);
  const std::scoped_lock lock(shared_.mutex);
  shared_.clients.erase(handle_->id());
}

std::string Session::Farewell(const Error& why) {
  std::string out;
  Reply(out, state_.dialect).Error(why.message);
  return held_.empty() ? out : "";
}

bool Session::HoldInput(std::size_t bytes) {
  return handle_->identity().role != Role::kNone &&
         bytes <= shared_.store().runtime().memory.limit() / 4 &&
         input_memory_.Resize(bytes, "the pipeline").has_value();
}

void Session::Interrupt() {
  handle_->stop().Stop();
  write_.is_cancelled = true;
}

Step Session::Advance(Turn& turn) {
  Pause step;
  const Wait ended = std::exchange(wait_, Wait::kNone);
  if (ended == Wait::kCommit) {
    if (outcome_) unpublished_ = *outcome_;
    step = Finish(outcome_ ? Result<void>() : Fail(outcome_.error()), turn);
  } else if (ended == Wait::kPublication && !outcome_) {
    held_.clear();
    for (std::size_t i = 0; i < held_replies_; ++i)
      Reply(held_, state_.dialect).Error(outcome_.error().message);
    unpublished_ = 0;
  }
  while (!step) {
    Release(turn);
    if (unpublished_ == 0 && !is_answering_) handle_->EndStatement();
    if (held_.size() >= Turn::kOutputBytes || held_replies_ >= kHeldRepliesMax)
      return AwaitPublication();
    if (next_ == pipeline_.requests.size()) Parse(turn.input);
    if (is_closing_ || next_ == pipeline_.requests.size()) {
      step = Idle(turn);
    } else {
      step = turn.over() ? Step::kYield : Dispatch(turn);
    }
  }
  return *step;
}

// What a web page can make a browser send starts in one of these ways, unless it is HTTP. Lines
// further on in it would otherwise be taken for commands.
Result<void> Session::CheckOpening(std::string_view input) {
  if (input.empty() || std::exchange(has_opened_, true)) return {};
  if (peer_.tls() == Tls::kRequired) return Refuse("{}", kTlsIsRequired);
  if (StartsLikeTls(input)) return Refuse("{}", kTlsIsUnavailable);
  if (static_cast<unsigned char>(input[0]) >= ' ' || (input[0] >= '\t' && input[0] <= '\r'))
    return {};
  return Refuse("Protocol error: this port speaks RESP");
}

void Session::Parse(InputBuffer& input) {
  pipeline_.Clear();
  next_ = alone_until_ = 0;
  const std::size_t arrived = input.text().size();
  if (const Result<void> fine = CheckOpening(input.text()); !fine) protocol_error_ = fine.error();
  // Until it has logged in, each request may change what the next may be.
  const bool is_in = handle_->identity().role != Role::kNone;
  reader_.LimitBytes(is_in ? shared_.options.request_bytes_max : kStrangersBytesMax,
                     is_in ? "(max_packet_size)" : "before AUTH");
  while (!protocol_error_ && pipeline_.requests.size() < (is_in ? kParsedRequestsMax : 1)) {
    const std::size_t first = pipeline_.arguments.size();
    const bool is_inline = !input.text().starts_with('*');
    const Result<bool> found = reader_.Next(input, pipeline_.arguments, pipeline_.copies);
    if (!found) protocol_error_ = found.error();
    if (!found || !*found) break;
    const Strings args = Strings(pipeline_.arguments).subspan(first);
    if (args.empty()) continue;
    const Command* command = ResolveCommand(args).value_or(nullptr);
    if (is_inline && LooksLikeHttp(args)) {
      protocol_error_ = Refuse("Protocol error: this port speaks RESP, and not HTTP").value();
      break;
    }
    pipeline_.requests.push_back({command, first, args.size()});
  }
  if (pipeline_.requests.empty()) {
    const Result<void> held = request_memory_.Cover(arrived, "the request");
    if (!held && !protocol_error_) protocol_error_ = held.error();
    return;
  }
  shared_.commands += pipeline_.requests.size();
  may_poll_ = pipeline_.requests.size() > 1 || !input.text().empty();
}

Pause Session::Idle(Turn& turn) {
  if (protocol_error_ && !std::exchange(is_closing_, true)) {
    Reply(Output(turn), state_.dialect).Error(protocol_error_->message);
  }
  if (unpublished_ == 0) return is_closing_ ? Step::kClose : Step::kRead;
  // More of the pipeline may be here already, and can share the sync.
  return std::exchange(may_poll_, false) && !is_closing_ ? Step::kPoll : AwaitPublication();
}

Pause Session::Dispatch(Turn& turn) {
  const std::span<const Request> left = std::span(pipeline_.requests).subspan(next_);
  const Request& request = left[0];
  Result<void> taken = Permit(request);
  if (taken && request.Has(Command::kControl)) return Control(request, turn);
  const bool queues = request.command == nullptr || is_in_multi_;
  if (taken && queues) taken = Enqueue(request);
  if (taken && request.Has(Command::kLogsIn)) taken = LogIn(pipeline_.ArgumentsOf(request));
  if (!taken || queues) {
    Reply reply(Output(turn), state_.dialect);
    taken ? reply.Simple("QUEUED") : reply.Error(taken.error());
    is_doomed_ |= is_in_multi_ && !taken;
    ++next_;
    return std::nullopt;
  }
  const auto stands_alone = [role = handle_->identity().role](const Request& other) {
    return other.command == nullptr || other.Has(Command::kAlone | Command::kControl) ||
           other.command->role() > role;
  };
  const std::size_t stretch =
      next_ < alone_until_ ? 0 : std::ranges::find_if(left, stands_alone) - left.begin();
  run_.list = &pipeline_;
  run_.requests = left.first(std::max<std::size_t>(stretch, 1));
  run_.watched = nullptr;
  return Start(turn);
}

// Requests whose replies wait for one sync count as one statement, unless one stands alone.
void Session::Announce(bool writes) {
  if (std::exchange(is_answering_, true)) return;
  const bool is_exec = run_.watched != nullptr;
  if (is_exec || run_.requests[0].Has(Command::kAlone)) handle_->EndStatement();
  if (handle_->is_running()) return handle_->ExtendStatement(0, writes);
  const auto text = std::make_shared<const std::string>(
      is_exec ? "EXEC" : Summary(run_.requests[0], run_.list->ArgumentsOf(run_.requests[0])));
  handle_->BeginStatement(text, *text, writes);
  counted_ahead_ = 1;
}

Pause Session::Start(Turn& turn) {
  run_.state_before = state_;
  run_.waited = waiting_since_ ? shared_.clock().Elapsed() - *waiting_since_ : Duration();
  const bool writes = std::ranges::any_of(
      run_.requests, [](const Request& request) { return request.Has(Command::kWrites); });
  Announce(writes);
  if (std::ranges::any_of(run_.requests,
                          [](const Request& request) { return request.Has(Command::kAlone); })) {
    peer_.StepAside();
  }
  if (!writes && unpublished_ == 0 && (run_.watched == nullptr || watched_.empty())) {
    return Finish(shared_.keyspace.Read(write_.work), turn);
  }
  wait_ = Wait::kCommit;
  write_.done = [this](Result<Sequence> outcome) {
    outcome_ = std::move(outcome);
    peer_.Resume();
  };
  shared_.keyspace.committer().Submit(write_, peer_.loop());
  return Step::kWait;
}

Pause Session::Finish(const Result<void>& result, Turn& turn) {
  const bool is_exec = run_.watched != nullptr;
  if (!result && std::exchange(run_.sequel, Sequel::kNone) == Sequel::kWait) {
    if (!waiting_since_) waiting_since_ = shared_.clock().Elapsed();
    wait_ = Wait::kIndex;
    shared_.store().runtime().foreground.PostAfter(kIndexPoll, [this] { peer_.Resume(); });
    return Step::kWait;
  }
  waiting_since_.reset();
  if (result && run_.sequel == Sequel::kRepeat) return std::nullopt;
  if (!result && !is_exec && run_.requests.size() > 1) {
    alone_until_ = next_ + run_.requests.size();
    return std::nullopt;
  }
  const std::size_t answered = is_exec || !result ? 1 : run_.executed;
  is_answering_ = false;
  handle_->ExtendStatement(answered - std::exchange(counted_ahead_, 0), false);
  Release(turn);
  std::string& output = Output(turn, answered);
  if (!result) {
    Reply(output, state_.dialect).Error(handle_->NoteFailure(result.error()));
  } else if (output.empty()) {
    output.swap(run_.replies);
  } else {
    output += run_.replies;
  }
  if (run_.replies.capacity() > Turn::kOutputBytes) std::string().swap(run_.replies);
  if (result) SetState(run_.state);
  if (is_exec) EndTransaction();
  next_ += answered;
  return std::nullopt;
}

void Session::SetState(const ConnectionState& state) {
  state_ = state;
  record_->db.store(state.db, std::memory_order_relaxed);
  record_->is_resp3.store(state.dialect.is_resp3, std::memory_order_relaxed);
}

std::string& Session::Output(Turn& turn, std::size_t replies) {
  if (unpublished_ == 0) return turn.output;
  held_replies_ += replies;
  return held_;
}

void Session::Release(Turn& turn) {
  if (unpublished_ != 0 && shared_.keyspace.access().Published().at < unpublished_) return;
  unpublished_ = 0;
  if (std::exchange(held_replies_, 0) == 0) return;
  turn.output += held_;
  held_.clear();
  if (held_.capacity() > 2 * Turn::kOutputBytes) held_.shrink_to_fit();
}

Step Session::AwaitPublication() {
  wait_ = Wait::kPublication;
  shared_.keyspace.access().WhenPublished(unpublished_, [this](const Result<void>& published) {
    outcome_ = published ? Result<Sequence>(0) : Fail(published.error());
    peer_.Resume();
  });
  return Step::kWait;
}

}  // namespace winnow::valkey
