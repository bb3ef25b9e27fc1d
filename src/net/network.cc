// Asio is slow to compile, so no other file includes it.
#include "net/network.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// The thread sanitizer cannot follow a fence, and sees the same order in Asio's locks.
#ifdef __SANITIZE_THREAD__
#define BOOST_ASIO_DISABLE_FENCED_BLOCK
#endif

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <unordered_map>

#include "base/text.h"
#include "net/unix_socket.h"
#include "net/workers.h"

namespace winnow {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using SystemError = boost::system::error_code;
using Stream = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Stream, asio::io_context::executor_type>;
using Acceptor = asio::basic_socket_acceptor<Stream, asio::io_context::executor_type>;
using Time = std::chrono::steady_clock::time_point;

// How soon a time limit, a vanished client or a lack of free workers is noticed. Looking now and
// then costs a request nothing, where timers and a second read would cost it system calls.
constexpr std::chrono::milliseconds kWatchPeriod{50};
constexpr std::chrono::microseconds kLingerTime{10'000};
// A request is long once it has had this many turns.
constexpr std::size_t kShortTurnsMax = 4;
constexpr std::size_t kOutputCapacityKept = 4 * Turn::kOutputBytes;

class AsioLoop final : public EventLoop {
 public:
  void Post(Task task) override { asio::post(context, std::move(task)); }
  void Run() override { context.run(); }
  bool RunOne(Duration patience) override { return context.run_one_for(patience) > 0; }
  void Quit() override { context.stop(); }

  asio::io_context context;

 private:
  asio::executor_work_guard<asio::io_context::executor_type> work_{context.get_executor()};
};

std::string NameOf(const Stream::endpoint& endpoint) {
  if (endpoint.protocol().family() == AF_UNIX) return "localhost";
  tcp::endpoint ip;
  std::memcpy(ip.data(), endpoint.data(), std::min(endpoint.size(), ip.capacity()));
  const std::string host = ip.address().to_string();
  if (ip.address().is_v6()) return fmt::format("[{}]:{}", host, ip.port());
  return fmt::format("{}:{}", host, ip.port());
}

class Connection;
class Listener;

}  // namespace

struct Network::State {
  explicit State(NetworkOptions given)
      : options(std::move(given)), workers(loop, options.workers) {}

  void Admit(Socket socket, std::string name, Door& door, bool unlimited);
  void Forget(const Connection& connection);
  void Watch();

  const NetworkOptions options;
  AsioLoop loop;
  std::vector<std::unique_ptr<Listener>> listeners;

  std::mutex mutex;
  std::condition_variable changed;
  std::unordered_map<const Connection*, std::shared_ptr<Connection>> connections;
  bool stopping = false;
  Time quiet_until;  // Of refusals, so that a flood of clients does not flood the log.

  Workers workers;
  std::jthread watcher;
};

namespace {

// It does one thing at a time: it has a turn, waits for one, or waits for its socket. So whoever
// runs it needs no lock, and output that the client does not take holds back the making of more.
class Connection final : public Peer {
 public:
  Connection(Network::State& network, Socket socket, std::string name)
      : network_(network),
        name_(std::move(name)),
        deadline_(std::chrono::steady_clock::now() + network.options.handshake_time_max),
        descriptor_(socket.native_handle()),
        protocol_(socket.local_endpoint().protocol()),
        socket_(std::move(socket)) {}

  void Start(Door& door) {
    OrClose([&] {
      std::unique_ptr<Conversation> conversation = door.Open(*this);
      const std::scoped_lock lock(conversation_mutex_);
      conversation_ = std::move(conversation);
    })
        ? Run()
        : Close();
  }

  [[nodiscard]] const std::string& name() const override { return name_; }
  TaskQueue& loop() override { return network_.workers; }
  void Admit() override { admitted_ = true; }

  void Resume() override {
    if (Meet()) network_.workers.Post([this] { Run(); });
  }

  void Disconnect() override {
    disconnected_ = true;
    const std::scoped_lock lock(descriptor_mutex_);
    if (descriptor_ >= 0) ::shutdown(descriptor_, SHUT_RDWR);  // Ends any wait for the socket.
  }

  // For the watcher, which calls Inspect() only then.
  [[nodiscard]] bool needs_watching() const { return !waits_for_socket_ || !admitted_; }

  void Inspect(Time now, bool stopping) {
    if (stopping || (!admitted_ && now >= deadline_) || ClientHasGone()) Disconnect();
    if (!disconnected_) return;
    const std::scoped_lock lock(conversation_mutex_);
    if (conversation_ != nullptr) conversation_->Interrupt();
  }

 private:
  // Whether `work` returned. Memory may run out for one client and leave enough for the others.
  template <class Work>
  bool OrClose(const Work& work) {
    try {
      work();
      return true;
    } catch (const std::exception& error) {
      network_.options.warn(fmt::format("closed the connection of {}: {}", name_, error.what()));
      return false;
    }
  }

  // Step::kWait and Resume() come in either order. True for the second, which goes on.
  bool Meet() { return meetings_++ % 2 == 1; }

  bool ClientHasGone() {
    const std::scoped_lock lock(descriptor_mutex_);
    pollfd probe{.fd = descriptor_, .events = POLLRDHUP, .revents = 0};
    return ::poll(&probe, 1, 0) > 0;
  }

  // What is left for this thread to do. After kNothing the connection may be another thread's, or
  // gone.
  enum class Left : std::uint8_t { kNothing, kTurn };

  void Run() {
    const Workers::Busy busy(network_.workers);
    const bool ran = OrClose([this] {
      while (TakeTurn() == Left::kTurn) continue;
    });
    if (!ran) Close();
  }

  Left TakeTurn() {
    Turn turn(input_, output_);
    while (!disconnected_) {
      const Step step = conversation_->Advance(turn);
      if (step != Step::kWait) return Send(step);
      const bool resumed = meetings_ % 2 == 1;
      if (!resumed) SendWhatFits();
      if (!Meet()) return Left::kNothing;
    }
    return Take(Step::kClose);
  }

  void SendWhatFits() {
    if (output_.empty()) return;
    const ssize_t sent =
        ::send(descriptor_, output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) output_.erase(0, static_cast<std::size_t>(sent));
    if (sent < 0 && errno != EAGAIN) disconnected_ = true;
  }

  Left Send(Step next) {
    SendWhatFits();
    if (output_.empty() || disconnected_) return Take(next);
    asio::async_write(Polled(), asio::buffer(output_),
                      [this, next](SystemError error, std::size_t) {
                        waits_for_socket_ = false;
                        output_.clear();
                        Left left = Left::kNothing;
                        if (error || !OrClose([&] { left = Take(next); })) Close();
                        if (left == Left::kTurn) Run();
                      });
    return Left::kNothing;
  }

  Left Take(Step step) {
    if (step == Step::kClose || disconnected_) {
      Close();
    } else if (step == Step::kRead) {
      return Read();
    } else if (step == Step::kPoll) {
      const std::span<char> room = input_.Room();
      input_.Filled(std::max<ssize_t>(::recv(descriptor_, room.data(), room.size(), MSG_DONTWAIT), 0));
      return Left::kTurn;
    } else if (++turns_ < kShortTurnsMax) {
      network_.workers.Post([this] { Run(); });
    } else {
      network_.workers.PostLong([this] { Run(); });
    }
    return Left::kNothing;
  }

  Left Read() {
    const bool was_long = std::exchange(turns_, 0) >= kShortTurnsMax;
    if (output_.capacity() > kOutputCapacityKept) output_.shrink_to_fit();
    const std::span<char> room = input_.Room();
    if (is_hot_ && admitted_ && !was_long && Linger(room)) return Left::kTurn;
    const Time since = std::chrono::steady_clock::now();
    Polled().async_read_some(asio::buffer(room.data(), room.size()),
                             [this, since](SystemError error, std::size_t count) {
                               if (error) return Close();
                               waits_for_socket_ = false;
                               is_hot_ = std::chrono::steady_clock::now() - since < kLingerTime;
                               input_.Filled(count);
                               Run();
                             });
    return Left::kNothing;
  }

  // Waits briefly for more input on this thread, with the socket out of the event loop. A request
  // then costs one read, one write and one wake-up, where the loop needs a second thread to take
  // over the polling; and the thread's caches stay warm.
  bool Linger(std::span<char> room) {
    if (!network_.workers.BeginLingering()) return false;
    SystemError error;
    if (socket_.is_open()) {
      const timeval limit{.tv_sec = 0, .tv_usec = kLingerTime.count()};
      if (::setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
          !socket_.native_non_blocking(false, error)) {
        socket_.release(error);
      }
    }
    const ssize_t got = socket_.is_open() ? -1 : ::recv(descriptor_, room.data(), room.size(), 0);
    network_.workers.EndLingering();
    if (got > 0) input_.Filled(static_cast<std::size_t>(got));
    return got > 0;  // The loop finds an end or a failure again.
  }

  // For starting a wait.
  Socket& Polled() {
    if (!socket_.is_open()) socket_.assign(protocol_, descriptor_);
    waits_for_socket_ = true;
    return socket_;
  }

  // It may destroy this object.
  void Close() {
    std::unique_ptr<Conversation> ended;
    {
      const std::scoped_lock lock(conversation_mutex_);
      ended = std::move(conversation_);
    }
    ended.reset();
    {
      const std::scoped_lock lock(descriptor_mutex_);
      SystemError ignored;
      if (socket_.is_open()) socket_.release(ignored);
      ::close(std::exchange(descriptor_, -1));
    }
    network_.Forget(*this);
  }

  Network::State& network_;
  const std::string name_;
  const Time deadline_;
  std::atomic<bool> admitted_ = false;
  std::atomic<bool> disconnected_ = false;
  std::atomic<bool> waits_for_socket_ = false;
  std::atomic<std::uint64_t> meetings_ = 0;

  // These two let other threads use what only the one that runs the connection changes.
  std::mutex descriptor_mutex_;
  int descriptor_;
  std::mutex conversation_mutex_;
  std::unique_ptr<Conversation> conversation_;

  const Stream protocol_;
  Socket socket_;        // Open while the descriptor is in the event loop.
  bool is_hot_ = false;  // Its client's last pause was brief.
  InputBuffer input_;
  std::string output_;
  std::size_t turns_ = 0;  // Since the last read.
};

class Listener {
 public:
  Listener(Network::State& network, Door& door, bool unlimited)
      : network_(network),
        door_(door),
        unlimited_(unlimited),
        acceptor_(network.loop.context.get_executor()) {}

  // These two throw boost::system::system_error.
  Listening OpenTcp(const std::string& host, std::uint16_t port) {
    const auto found = tcp::resolver(network_.loop.context)
                           .resolve(host, std::to_string(port), tcp::resolver::numeric_service);
    const auto v4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
      return entry.endpoint().address().is_v4();
    });
    const tcp::endpoint endpoint = *(v4 == found.end() ? found.begin() : v4);
    acceptor_.open(Stream(endpoint.protocol()));
    // Accepted sockets inherit the last two.
    acceptor_.set_option(Acceptor::reuse_address(true));
    acceptor_.set_option(Acceptor::keep_alive(true));
    acceptor_.set_option(tcp::no_delay(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    return {NameOf(acceptor_.local_endpoint()), endpoint.address().is_loopback()};
  }

  Result<Listening> OpenUnix(const std::string& path) {
    // What a killed server left, and nothing else.
    if (struct stat status{}; ::lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) {
      const Result<UnixClient> owner = UnixClient::Connect(path);
      if (!owner && owner.error().code == ErrorCode::kNotFound) ::unlink(path.c_str());
    }
    WINNOW_ASSIGN(const UnixAddress address, UnixAddress::Of(path));
    const asio::local::stream_protocol::endpoint endpoint(address.path);
    acceptor_.open(Stream(endpoint.protocol()));
    acceptor_.bind(endpoint);
    path_ = path;
    acceptor_.listen();
    return Listening{path, true};
  }

  // Does nothing if it is accepting already.
  void Accept() {
    const std::scoped_lock lock(mutex_);
    if (!acceptor_.is_open() || std::exchange(accepting_, true)) return;
    acceptor_.async_accept(
        from_, [this](SystemError error, Socket socket) { Accepted(error, std::move(socket)); });
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    SystemError ignored;
    std::ignore = acceptor_.close(ignored);
    if (!path_.empty()) ::unlink(path_.c_str());
  }

 private:
  void Accepted(SystemError error, Socket socket) {
    if (error == asio::error::operation_aborted) return;
    std::unique_lock lock(mutex_);
    accepting_ = false;
    const bool was_failing = std::exchange(failing_, error.failed());
    const Stream::endpoint from = from_;
    lock.unlock();
    if (error) {
      // Out of descriptors, most likely. Trying again at once would spin, so the watcher does.
      if (!was_failing) network_.options.warn("cannot accept connections: " + error.message());
      return;
    }
    try {
      Accept();
      network_.Admit(std::move(socket), NameOf(from), door_, unlimited_);
    } catch (const std::exception& failure) {
      network_.options.warn(fmt::format("cannot accept a connection: {}", failure.what()));
    }
  }

  Network::State& network_;
  Door& door_;
  const bool unlimited_;
  std::string path_;

  std::mutex mutex_;
  Acceptor acceptor_;
  Stream::endpoint from_;
  bool accepting_ = false;
  bool failing_ = false;
};

}  // namespace

void Network::State::Admit(Socket socket, std::string name, Door& door, bool unlimited) {
  std::unique_lock lock(mutex);
  if (stopping) return;
  if (connections.size() >= options.connections_max && !unlimited) {
    const Time now = std::chrono::steady_clock::now();
    const bool quiet = now < quiet_until;
    if (!quiet) quiet_until = now + std::chrono::minutes(1);
    lock.unlock();
    const std::string reason = fmt::format("too many connections: max_connections is {}",
                                           WithCommas(options.connections_max));
    if (!quiet) options.warn(fmt::format("refused {}: {}", name, reason));
    SystemError ignored;  // A new socket has room for it, so this does not block.
    socket.write_some(asio::buffer(door.Refusal(reason)), ignored);
    return;
  }
  const auto connection = std::make_shared<Connection>(*this, std::move(socket), std::move(name));
  connections.emplace(connection.get(), connection);
  lock.unlock();
  connection->Start(door);
}

void Network::State::Forget(const Connection& connection) {
  const std::scoped_lock lock(mutex);
  connections.erase(&connection);
  if (stopping && connections.empty()) changed.notify_all();
}

void Network::State::Watch() {
  std::vector<std::shared_ptr<Connection>> watched;
  std::unique_lock lock(mutex);
  while (!stopping || !connections.empty()) {
    const bool stop = stopping;
    for (const auto& [key, connection] : connections) {
      if (stop || connection->needs_watching()) watched.push_back(connection);
    }
    lock.unlock();
    const Time now = std::chrono::steady_clock::now();
    for (const auto& connection : watched) connection->Inspect(now, stop);
    watched.clear();
    for (const auto& listener : listeners) listener->Accept();
    workers.Relieve();
    lock.lock();
    changed.wait_for(lock, kWatchPeriod,
                     [&] { return stopping && (!stop || connections.empty()); });
  }
}

Network::Network(NetworkOptions options) : state_(std::make_unique<State>(std::move(options))) {}

Network::~Network() {
  for (const auto& listener : state_->listeners) listener->Close();
  const std::scoped_lock lock(state_->mutex);
  state_->stopping = true;
  state_->changed.notify_all();
}

Result<Listening> Network::Listen(const ListenAddress& address, Door& door) {
  const bool is_tcp = address.path.empty();
  try {
    auto listener = std::make_unique<Listener>(*state_, door, address.unlimited);
    Result<Listening> listening =
        is_tcp ? listener->OpenTcp(address.host, address.port) : listener->OpenUnix(address.path);
    if (listening) state_->listeners.push_back(std::move(listener));
    return listening;
  } catch (const boost::system::system_error& error) {
    return Fail(ErrorCode::kSystem, "cannot listen on {}: {}",
                is_tcp ? fmt::format("port {} of {}", address.port, address.host) : address.path,
                error.code().message());
  }
}

void Network::Start() {
  state_->workers.Start();
  state_->watcher = std::jthread([state = state_.get()] { state->Watch(); });
}

}  // namespace winnow
