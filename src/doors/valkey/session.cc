#include "doors/valkey/session.h"

#include <algorithm>

namespace winnow::valkey {
namespace {

constexpr std::size_t kParsedRequestsMax = 1024;
constexpr std::size_t kHeldRepliesMax = 16384;
constexpr Duration kIndexPoll = std::chrono::milliseconds(5);

// A web page can make a browser send these to a port of its own machine.
bool LooksLikeHttp(std::string_view name) {
  return name.size() >= 4 && IsAnyOf(name, {"post", "host:"});
}

}  // namespace

Session::Session(Shared& shared, Peer& peer)
    : shared_(shared),
      peer_(peer),
      id_(++shared.connections),
      reader_(shared.options.request_bytes_max),
      run_{shared, id_, stop_},
      queued_memory_(shared.store().runtime().memory, MemoryUse::kQueries) {
  peer.Admit();  // Pools open connections long before they use them.
  write_.work = [this](keyspace::KeyTransaction& keys) { return run_.Execute(keys); };
  const std::scoped_lock lock(shared.mutex);
  record_ = &shared.clients[id_];
  record_->peer = &peer;
  record_->since = shared.clock().Elapsed();
}

Session::~Session() {
  shared_.keyspace.committer().Unwatch(watched_);
  const std::scoped_lock lock(shared_.mutex);
  shared_.clients.erase(id_);
}

bool Session::HoldInput(std::size_t bytes) {
  return bytes <= shared_.store().runtime().memory.limit() / 4 &&
         input_memory_.Resize(bytes, "the pipeline").has_value();
}

void Session::Interrupt() {
  stop_.Stop();
  write_.is_cancelled = true;
}

Step Session::Advance(Turn& turn) {
  std::optional<Step> step;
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

void Session::Parse(InputBuffer& input) {
  pipeline_.Clear();
  next_ = alone_until_ = 0;
  while (!protocol_error_ && pipeline_.requests.size() < kParsedRequestsMax) {
    const std::size_t first = pipeline_.arguments.size();
    const Result<bool> found = reader_.Next(input, pipeline_.arguments, pipeline_.copies);
    if (!found) protocol_error_ = found.error();
    if (!found || !*found) break;
    const Strings args = Strings(pipeline_.arguments).subspan(first);
    if (args.empty()) continue;
    const Command* command = ResolveCommand(args).value_or(nullptr);
    if (command == nullptr && LooksLikeHttp(args[0])) {
      protocol_error_ = Refuse("Protocol error: this port speaks RESP, and not HTTP").value();
      break;
    }
    pipeline_.requests.push_back({command, first, args.size()});
  }
  if (pipeline_.requests.empty()) return;
  shared_.commands += pipeline_.requests.size();
  may_poll_ = pipeline_.requests.size() > 1 || !input.text().empty();
}

std::optional<Step> Session::Idle(Turn& turn) {
  if (protocol_error_ && !std::exchange(is_closing_, true)) {
    Reply(Output(turn), state_.dialect).Error(protocol_error_->message);
  }
  if (unpublished_ == 0) return is_closing_ ? Step::kClose : Step::kRead;
  // More of the pipeline may be here already, and can share the sync.
  return std::exchange(may_poll_, false) && !is_closing_ ? Step::kPoll : AwaitPublication();
}

std::optional<Step> Session::Dispatch(Turn& turn) {
  const std::span<const Request> left = std::span(pipeline_.requests).subspan(next_);
  const Request& request = left[0];
  if (request.Has(Command::kControl)) return Control(request, turn);
  if (request.command == nullptr || is_in_multi_) {
    const Result<void> queued = Enqueue(request);
    Reply reply(Output(turn), state_.dialect);
    queued ? reply.Simple("QUEUED") : reply.Error(queued.error().message);
    is_doomed_ |= is_in_multi_ && !queued;
    ++next_;
    return std::nullopt;
  }
  const auto stands_alone = [](const Request& other) {
    return other.command == nullptr || other.Has(Command::kAlone | Command::kControl);
  };
  const std::size_t stretch =
      next_ < alone_until_ ? 0 : std::ranges::find_if(left, stands_alone) - left.begin();
  run_.list = &pipeline_;
  run_.requests = left.first(std::max<std::size_t>(stretch, 1));
  run_.watched = nullptr;
  return Start(turn);
}

std::optional<Step> Session::Start(Turn& turn) {
  run_.state_before = state_;
  run_.waited = waiting_since_ ? shared_.clock().Elapsed() - *waiting_since_ : Duration();
  const bool writes = std::ranges::any_of(
      run_.requests, [](const Request& request) { return request.Has(Command::kWrites); });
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

std::optional<Step> Session::Finish(const Result<void>& result, Turn& turn) {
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
  Release(turn);
  std::string& output = Output(turn, answered);
  if (!result) {
    Reply(output, state_.dialect).Error(result.error().message);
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
