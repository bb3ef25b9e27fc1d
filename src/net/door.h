// What a wire protocol implements. It sees bytes in and bytes out, and never a socket.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/executor.h"
#include "net/input_buffer.h"

namespace winnow {

// One connection's spell on a worker.
class Turn {
 public:
  static constexpr std::size_t kOutputBytes = std::size_t{128} << 10;
  static constexpr std::chrono::milliseconds kTime{1};

  Turn(InputBuffer& in, std::string& out) : input(in), output(out) {}

  // The output should be sent before more is made.
  [[nodiscard]] bool full() const { return output.size() >= kOutputBytes; }
  // That, or others should have the worker.
  [[nodiscard]] bool over() const {
    return full() || std::chrono::steady_clock::now() >= start_ + kTime;
  }
  [[nodiscard]] std::chrono::steady_clock::time_point start() const { return start_; }

  InputBuffer& input;  // Nothing is added or moved until Step::kRead or kPoll.
  std::string& output;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// What a conversation needs next. But for kWait, the client must first take all the output.
enum class Step : std::uint8_t {
  kRead,   // More input.
  kPoll,   // Another turn, with whatever input has come.
  kYield,  // Another turn.
  kWait,   // A call of Peer::Resume(), which may have come already.
  kClose,
};

// A connection, as its conversation sees it. Any thread may use it, and no call blocks.
class Peer {
 public:
  virtual ~Peer() = default;
  // "127.0.0.1:51234", or "localhost" on a Unix socket.
  [[nodiscard]] virtual const std::string& name() const = 0;
  // A task that is posted here runs once the connections that are ready have had their turns.
  virtual TaskQueue& loop() = 0;
  // Within a turn: what follows may take long, so other connections should get another thread.
  virtual void StepAside() = 0;
  // Lifts the time limit that a new connection is under.
  virtual void Admit() = 0;
  // Once for each Step::kWait. The conversation may be gone by the time that it returns.
  virtual void Resume() = 0;
  // Ends the connection as if the client had gone.
  virtual void Disconnect() = 0;
};

// One client's. It is never destroyed between Step::kWait and Peer::Resume().
class Conversation {
 public:
  virtual ~Conversation() = default;
  // One thread at a time calls it, first when the client connects.
  virtual Step Advance(Turn& turn) = 0;
  // If so, its turns share a thread with those of others, unless it calls Peer::StepAside().
  [[nodiscard]] virtual bool is_mostly_quick() const { return false; }
  // If so, its client may send all its requests, and close its side, before it reads any reply.
  [[nodiscard]] virtual bool is_pipelined() const { return false; }
  // Of such a one, between turns: whether that much input may wait beside Turn::input.
  virtual bool HoldInput(std::size_t /*bytes*/) { return false; }
  // The client has gone or closed its side, or the server is stopping, so running work should end
  // soon. Called on any thread, perhaps during Advance(), and again and again.
  virtual void Interrupt() = 0;
};

// Any thread may use it.
class Door {
 public:
  virtual ~Door() = default;
  // `peer` outlives the conversation.
  virtual std::unique_ptr<Conversation> Open(Peer& peer) = 0;
  // The bytes that tell a client that there are too many connections.
  [[nodiscard]] virtual std::string Refusal(std::string_view reason) const = 0;
};

}  // namespace winnow
