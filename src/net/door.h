// What a wire protocol implements. It sees bytes in and bytes out, and never a socket.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/executor.h"
#include "base/result.h"
#include "net/input_buffer.h"

namespace winnow {

// One connection's spell on a worker.
class Turn {
 public:
  static constexpr std::size_t kOutputBytes = std::size_t{128} << 10;
  static constexpr std::chrono::milliseconds kTime{1};

  Turn(InputBuffer& in, std::string& out,
       std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now())
      : input(in), output(out), start_(start) {}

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
  std::chrono::steady_clock::time_point start_;
};

// What a conversation needs next. But for kWait, the client must first take all the output.
enum class Step : std::uint8_t {
  kRead,   // More input.
  kPoll,   // Another turn, with whatever input has come.
  kYield,  // Another turn.
  kWait,   // A call of Peer::Resume(), which may have come already.
  kClose,
};

// Unset: go on in the same turn.
using Pause = std::optional<Step>;

enum class Nearness : std::uint8_t {
  kRemote,
  kLoopback,
  kUnixSocket,
  kOwner,  // At the data folder's own socket, and run by the server's user or by root.
};

enum class Tls : std::uint8_t {
  kUnavailable,
  kOffered,
  kRequired,  // And not on, so the client must be refused unless it starts that.
  kOn,
};

inline constexpr std::string_view kTlsIsRequired = "this server takes only connections with TLS";
inline constexpr std::string_view kTlsIsUnavailable = "this server has no TLS: it has no ssl_cert";

// Whether a client's first bytes are those of a handshake.
inline bool StartsLikeTls(std::string_view input) { return input.starts_with('\x16'); }

// A connection, as its conversation sees it. Any thread may use it, and no call blocks.
class Peer {
 public:
  virtual ~Peer() = default;
  // "127.0.0.1:51234", or "localhost" on a Unix socket.
  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual Nearness nearness() const = 0;
  // A task that is posted here runs once the connections that are ready have had their turns.
  virtual TaskQueue& loop() = 0;
  // Within a turn: what follows may take long, so other connections should get another thread.
  virtual void StepAside() = 0;
  // Lifts the time limit that a new connection is under.
  virtual void Admit() = 0;
  // Once for each Step::kWait. The conversation may be gone by the time that it returns.
  virtual void Resume() = 0;
  // Ends the connection as if the client had gone, and tells it `why` unless that is null.
  virtual void Disconnect(const Error* why) = 0;
  void Disconnect() { Disconnect(nullptr); }

  // These three are for use within a turn.
  [[nodiscard]] virtual Tls tls() const { return Tls::kUnavailable; }
  // If it is offered or required. The turn must then end with Step::kRead: its output is the last
  // that is plain, and the input that it has not consumed is the handshake's.
  virtual void StartTls() {}
  // What identifies the server's end of the tunnel, or nothing.
  [[nodiscard]] virtual std::string ChannelBinding() const { return {}; }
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
  // Between turns: whether it has a transaction or a result open, and so may not wait for ever.
  [[nodiscard]] virtual bool is_holding() const { return false; }
  // Likewise: whether a request that is still arriving has a share of the memory budget.
  [[nodiscard]] virtual bool is_receiving() const { return false; }
  // The last bytes of a connection that the server ends between two replies.
  virtual std::string Farewell(const Error& /*why*/) { return {}; }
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
  // If not, TLS starts with a client's first byte or never.
  [[nodiscard]] virtual bool negotiates_tls() const { return false; }
};

}  // namespace winnow
