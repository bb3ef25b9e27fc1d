#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <optional>

#include "net/door.h"
#include "net/network.h"
#include "net/workers.h"

namespace winnow {

struct Accepted {
  int socket;
  std::string name;
  Nearness nearness;
};

// One client's socket and conversation.
//
// It does one thing at a time: it has a turn, waits for one, or waits for its socket. So whoever
// runs it needs no lock, and output that the client does not take holds back the making of more.
class Connection final : public Peer {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // What it needs of whoever has accepted it.
  class Owner {
   public:
    virtual ~Owner() = default;
    virtual void Warn(std::string_view message) = 0;
    // Changes what one connection keeps in its buffers between requests. False, and it then keeps
    // nothing, if all together would keep too much.
    virtual bool Keep(std::size_t bytes_before, std::size_t bytes) = 0;
    // It has closed. This may destroy it.
    virtual void Forget(const Connection& connection) = 0;
  };

  // It owns the socket. Both references must outlive it. It is closed at `deadline`, unless
  // admitted.
  Connection(Owner& owner, Workers& workers, Accepted accepted, Time deadline, MemoryBudget memory)
      : owner_(owner),
        workers_(workers),
        name_(std::move(accepted.name)),
        nearness_(accepted.nearness),
        deadline_(deadline),
        descriptor_(accepted.socket),
        memory_(memory),
        unsent_(std::move(memory), MemoryUse::kQueries) {}

  void Start(Door& door);

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] Nearness nearness() const override { return nearness_; }
  TaskQueue& loop() override { return workers_; }
  void StepAside() override { seat_->StepAside(); }
  void Admit() override { admitted_ = true; }
  void Resume() override;
  void Disconnect(const Error* why) override;

  // For the watcher, which calls the first each time round, and the second only if that says so.
  bool NeedsWatching(Time now, const Patience& patience);
  void Inspect(Time now, const Patience& patience, bool stopping);

 private:
  // What is left for this thread to do. After kNothing the connection may be another thread's, or
  // gone.
  enum class Left : std::uint8_t { kNothing, kTurn };

  struct alignas(8) Wait {
    std::uint32_t number;
    bool is_holding;
    bool is_receiving;
  };

  // Work that starts with `first`, and then takes turns.
  template <class First>
  Workers::Work WorkOf(First first);
  Workers::Work NextTurn();

  Left TakeTurn();
  Left Send(Step next);
  void SendWhatFits();
  // False if the memory budget cannot bear it.
  bool HoldOutput();
  // Says whether more may be read once it comes.
  bool ReadAhead();
  Left Take(Step step);
  Left Read();
  void TrimBuffers();
  // As recv() does.
  std::ptrdiff_t ReceiveSome(int flags);
  Left Receive();
  bool Linger();
  Left Await(Workers::Wanted wanted, Workers::Work work);
  // Step::kWait and Resume() come in either order. True for the second, which goes on.
  bool Meet() { return meetings_++ % 2 == 1; }
  // Why the wait that the watcher has seen must end, if it must.
  [[nodiscard]] std::optional<Error> Overdue(Time now, const Patience& patience) const;
  bool ClientHasGone();
  void SendFarewell(Conversation& conversation);
  Left Close();

  Owner& owner_;
  Workers& workers_;
  const std::string name_;
  const Nearness nearness_;
  const Time deadline_;
  std::atomic<bool> admitted_ = false;
  std::atomic<bool> is_pipelined_ = false;
  std::atomic<bool> disconnected_ = false;
  std::atomic<bool> waits_for_socket_ = false;
  std::atomic<std::uint64_t> meetings_ = 0;
  std::atomic<Wait> wait_ = Wait{};  // Its latest, for the socket.
  std::uint32_t waits_ = 0;

  // The watcher's own.
  Wait seen_wait_{};
  Time seen_since_;
  std::optional<Time> cut_off_at_;

  // These two let other threads use what only the one that runs the connection changes.
  std::mutex descriptor_mutex_;
  int descriptor_;
  std::optional<Error> farewell_;
  std::mutex conversation_mutex_;
  std::unique_ptr<Conversation> conversation_;

  Workers::Seat* seat_ = nullptr;  // Of whoever runs it.
  bool is_slow_ = false;           // Its last request was.
  bool was_slow_ = false;          // The one before.
  bool may_have_input_ = false;    // That no new signal will announce.
  bool is_lingering_ = false;      // The workers do not watch its socket.
  Time read_at_;                   // When it began to wait for input.
  bool is_hot_ = false;            // Its client's last pause was brief.
  InputBuffer input_;
  std::list<std::string> ahead_;  // Input that follows that, in pieces.
  std::size_t ahead_bytes_ = 0;
  std::string output_;
  std::size_t sent_ = 0;        // Of that.
  std::size_t turns_ = 0;       // Since the last read.
  std::size_t kept_bytes_ = 0;  // See Owner::Keep().
  const MemoryBudget memory_;
  Reservation unsent_;  // A large output, while it waits for the client.
};

}  // namespace winnow
