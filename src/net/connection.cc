#include "net/connection.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/guarded.h"
#include "base/text.h"

namespace winnow {
namespace {

constexpr std::chrono::microseconds kLingerTime{10'000};
// A turn that took longer has probably waited for the disk, as the next one may.
constexpr std::chrono::microseconds kQuickTurnMax{250};
// A request is long once it has had this many turns.
constexpr std::size_t kShortTurnsMax = 4;
constexpr std::chrono::seconds kFarewellTime{1};
constexpr std::size_t kPieceBytes = std::size_t{32} << 10;
constexpr std::size_t kOutputCapacityKept = 4 * Turn::kOutputBytes;

Connection::Time Now() { return std::chrono::steady_clock::now(); }

}  // namespace

// Memory may run out for one client and leave enough for the others.
template <class First>
Workers::Work Connection::WorkOf(First first) {
  return [this, first](Workers::Seat& seat) {
    seat_ = &seat;
    waits_for_socket_.store(false, std::memory_order_relaxed);
    try {
      for (Left left = first(*this); left == Left::kTurn;) left = TakeTurn();
    } catch (const std::exception& error) {
      owner_.Warn(fmt::format("closed the connection of {}: {}", name_, error.what()));
      Close();
    }
  };
}

Workers::Work Connection::NextTurn() {
  return WorkOf([](Connection& /*self*/) { return Left::kTurn; });
}

void Connection::Start(Door& door) {
  workers_.PostWork(WorkOf([&door](Connection& self) {
    std::unique_ptr<Conversation> conversation = door.Open(self);
    self.is_pipelined_ = conversation->is_pipelined();
    const std::scoped_lock lock(self.conversation_mutex_);
    self.conversation_ = std::move(conversation);
    return Left::kTurn;
  }));
}

void Connection::Resume() {
  if (Meet()) workers_.PostWork(NextTurn());
}

// To shut the socket ends any wait for it.
void Connection::Disconnect(const Error* why) {
  const std::scoped_lock lock(descriptor_mutex_);
  if (why != nullptr && disconnected_) return;
  if (why != nullptr) farewell_ = *why;
  disconnected_ = true;
  if (descriptor_ >= 0) ::shutdown(descriptor_, why != nullptr ? SHUT_RD : SHUT_RDWR);
}

std::optional<Error> Connection::Overdue(Time now, const Patience& patience) const {
  if (seen_wait_.is_receiving && now - seen_since_ >= patience.receiving) {
    return Error{ErrorCode::kCancelled,
                 fmt::format("the client stopped in the middle of a request for longer than "
                             "stalled_request_timeout, which is {}",
                             TimeSpan(patience.receiving))};
  }
  if (!seen_wait_.is_holding || now - seen_since_ < patience.holding) return std::nullopt;
  return Error{ErrorCode::kCancelled,
               fmt::format("the client kept a transaction or a result waiting past "
                           "idle_transaction_timeout, which is {}; what it had not committed "
                           "was rolled back",
                           TimeSpan(patience.holding))};
}

bool Connection::NeedsWatching(Time now, const Patience& patience) {
  const Wait wait = waits_for_socket_ ? wait_.load() : Wait{};
  if (std::exchange(seen_wait_, wait).number != wait.number) seen_since_ = now;
  return !waits_for_socket_ || disconnected_ || (!admitted_ && now >= deadline_) ||
         Overdue(now, patience);
}

void Connection::Inspect(Time now, const Patience& patience, bool stopping) {
  if (const std::optional<Error> overdue = Overdue(now, patience)) {
    if (!disconnected_)
      owner_.Warn(fmt::format("closed the connection of {}: {}", name_, overdue->message));
    Disconnect(&*overdue);
  }
  // One that has a farewell due gets a moment to send it.
  if (disconnected_ && !cut_off_at_) cut_off_at_ = now + kFarewellTime;
  if (stopping || (!admitted_ && now >= deadline_) ||
      (cut_off_at_ ? now >= *cut_off_at_ : ClientHasGone())) {
    Disconnect(nullptr);
  }
  if (!disconnected_) return;
  const std::scoped_lock lock(conversation_mutex_);
  if (conversation_ != nullptr) conversation_->Interrupt();
}

bool Connection::ClientHasGone() {
  const std::scoped_lock lock(descriptor_mutex_);
  pollfd probe{.fd = descriptor_, .events = POLLRDHUP, .revents = 0};
  if (is_pipelined_) probe.events = 0;  // Only a reset, or an error.
  return ::poll(&probe, 1, 0) > 0;
}

Connection::Left Connection::TakeTurn() {
  const bool is_quick = conversation_->is_mostly_quick();
  if (!is_quick || (is_slow_ && was_slow_)) StepAside();
  Turn turn(input_, output_);
  while (!disconnected_) {
    const bool has_request = !input_.text().empty();
    const Step step = conversation_->Advance(turn);
    if (is_quick && has_request)
      was_slow_ = std::exchange(is_slow_, Now() - turn.start() > kQuickTurnMax);
    if (step != Step::kWait) return Send(step);
    const bool resumed = meetings_ % 2 == 1;
    if (!resumed) SendWhatFits();
    if (!Meet()) return Left::kNothing;
  }
  return Close();
}

void Connection::SendWhatFits() {
  if (output_.empty()) return;
  const ssize_t sent =
      ::send(descriptor_, &output_[sent_], output_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0 && errno != EAGAIN) disconnected_ = true;
  sent_ += std::max<ssize_t>(sent, 0);
  // The rest is moved up only when a turn may add to it.
  if (sent_ == output_.size() || output_.size() <= kOutputCapacityKept)
    output_.erase(0, std::exchange(sent_, 0));
}

Connection::Left Connection::Send(Step next) {
  SendWhatFits();
  if (output_.empty() || disconnected_) return Take(next);
  if (!HoldOutput()) return Close();
  return Await(is_pipelined_ && ReadAhead() ? Workers::Wanted::kEither : Workers::Wanted::kRoom,
               WorkOf([next](Connection& self) { return self.Send(next); }));
}

// The reply has been made, so it is too late for an error. Counting it has later requests get one,
// and only what would overdraw the budget by far is dropped.
bool Connection::HoldOutput() {
  if (output_.size() <= std::max(kOutputCapacityKept, unsent_.bytes())) return true;
  unsent_.Set(output_.size());
  if (memory_.used(MemoryUse::kQueries) <= memory_.limit() + memory_.limit() / 4) return true;
  owner_.Warn(
      fmt::format("closed the connection of {}: the memory budget has no room for its "
                  "unread reply of {}",
                  name_, ByteSize(output_.size())));
  return false;
}

// A client that is still sending would otherwise wait for the server, as the server does for it.
bool Connection::ReadAhead() {
  may_have_input_ = true;
  while (conversation_->HoldInput(ahead_bytes_ + kPieceBytes)) {
    std::array<char, kPieceBytes> piece;  // Filled as far as it is used.
    const ssize_t got = ::recv(descriptor_, piece.data(), piece.size(), MSG_DONTWAIT);
    if (got <= 0) {
      const bool is_open = got < 0 && errno == EAGAIN;
      conversation_->HoldInput(ahead_bytes_);
      return is_open;
    }
    if (ahead_.empty() || ahead_.back().size() >= kPieceBytes) ahead_.emplace_back();
    ahead_.back().append(piece.data(), got);
    ahead_bytes_ += got;
  }
  return false;
}

Connection::Left Connection::Take(Step step) {
  if (step == Step::kClose || disconnected_) return Close();
  if (step == Step::kRead) return Read();
  if (step == Step::kPoll) {
    std::ignore = ReceiveSome(MSG_DONTWAIT);  // The next read finds an end or a failure again.
    return Left::kTurn;
  }
  ++turns_ < kShortTurnsMax ? workers_.PostWork(NextTurn()) : workers_.PostLong(NextTurn());
  return Left::kNothing;
}

Connection::Left Connection::Read() {
  const bool was_long = std::exchange(turns_, 0) >= kShortTurnsMax;
  if (output_.capacity() > kOutputCapacityKept) output_.shrink_to_fit();
  unsent_.Set(0);
  if (seat_->has_stepped_aside()) {
    if (is_hot_ && admitted_ && !was_long && Linger()) return Left::kTurn;
    read_at_ = Now();
  }
  Workers::Work receive = WorkOf([](Connection& self) { return self.Receive(); });
  if (!may_have_input_) return Await(Workers::Wanted::kInput, std::move(receive));
  workers_.PostWork(std::move(receive));
  return Left::kNothing;
}

std::ptrdiff_t Connection::ReceiveSome(int flags) {
  const std::span<char> room = input_.Room();
  if (!ahead_.empty()) {
    const std::size_t taken = ahead_.front().copy(room.data(), room.size());
    if (ahead_.front().erase(0, taken).empty()) ahead_.pop_front();
    input_.Filled(taken);
    ahead_bytes_ -= taken;
    conversation_->HoldInput(ahead_bytes_);
    return static_cast<std::ptrdiff_t>(taken);
  }
  const ssize_t got = ::recv(descriptor_, room.data(), room.size(), flags);
  may_have_input_ = got == std::ssize(room) || (got <= 0 && (got == 0 || errno != EAGAIN));
  input_.Filled(std::max<ssize_t>(got, 0));
  return got;
}

Connection::Left Connection::Receive() {
  if (ReceiveSome(MSG_DONTWAIT) <= 0) {
    if (may_have_input_) return Close();
    return Await(Workers::Wanted::kInput, WorkOf([](Connection& self) { return self.Receive(); }));
  }
  is_hot_ = read_at_ != Time() && Now() - std::exchange(read_at_, Time()) < kLingerTime;
  return Left::kTurn;
}

// Waits briefly for more input on this thread, which has handed over the polling already. A request
// then costs one read, one write and one wake-up; and the thread's caches stay warm.
bool Connection::Linger() {
  if (!workers_.BeginLingering()) return false;
  if (!std::exchange(is_lingering_, true)) {
    const timeval limit{.tv_sec = 0, .tv_usec = kLingerTime.count()};
    ::setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    workers_.Ignore(descriptor_);
  }
  struct Ender {
    Workers& workers;
    ~Ender() { workers.EndLingering(); }
  } const ender{workers_};
  return ReceiveSome(0) > 0;
}

// Buffers that are kept spare a busy connection its allocations, but thousands may be idle.
void Connection::TrimBuffers() {
  input_.Shrink();
  const std::size_t bytes = input_.capacity() + output_.capacity();
  if (bytes == kept_bytes_ || owner_.Keep(std::exchange(kept_bytes_, bytes), bytes)) return;
  kept_bytes_ = 0;
  input_.Release();
  output_.shrink_to_fit();
}

Connection::Left Connection::Await(Workers::Wanted wanted, Workers::Work work) {
  is_lingering_ = false;
  if (wanted == Workers::Wanted::kInput) TrimBuffers();
  const bool is_receiving = wanted == Workers::Wanted::kInput && conversation_->is_receiving();
  wait_.store({++waits_, conversation_->is_holding(), is_receiving}, std::memory_order_relaxed);
  waits_for_socket_.store(true, std::memory_order_release);
  workers_.Await(descriptor_, wanted, std::move(work));
  return Left::kNothing;
}

void Connection::SendFarewell(Conversation& conversation) {
  std::unique_lock lock(descriptor_mutex_);
  const std::optional<Error> why = farewell_;
  lock.unlock();
  if (!why || !output_.empty()) return;
  std::ignore = Guarded([&] {
    output_ = conversation.Farewell(*why);
    SendWhatFits();
    return Result<void>();
  });
}

// It may destroy this object.
Connection::Left Connection::Close() {
  std::unique_ptr<Conversation> ended;
  {
    const std::scoped_lock lock(conversation_mutex_);
    ended = std::move(conversation_);
  }
  if (ended != nullptr) SendFarewell(*ended);
  ended.reset();
  workers_.Ignore(descriptor_);
  {
    const std::scoped_lock lock(descriptor_mutex_);
    ::close(std::exchange(descriptor_, -1));
  }
  owner_.Keep(std::exchange(kept_bytes_, 0), 0);
  owner_.Forget(*this);
  return Left::kNothing;
}

}  // namespace winnow
