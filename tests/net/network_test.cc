#include "net/network.h"

#include <atomic>
#include <future>
#include <thread>

#include "net/unix_socket.h"
#include "support/check.h"
#include "support/temporary_folder.h"

namespace winnow {
namespace {

void WaitUntil(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

// Each byte is a request, whose reply is the same byte. Some letters do something first.
class LetterDoor final : public Door {
 public:
  std::unique_ptr<Conversation> Open(Peer& peer) override {
    return std::make_unique<Letters>(*this, peer);
  }
  [[nodiscard]] std::string Refusal(std::string_view /*reason*/) const override { return "!"; }

  std::atomic<int> open = 0;
  std::atomic<int> blocked = 0;
  std::atomic<int> yielding = 0;
  std::atomic<std::size_t> flooded_bytes = 0;

 private:
  class Letters final : public Conversation {
   public:
    Letters(LetterDoor& door, Peer& peer) : door_(door), peer_(peer) { ++door_.open; }
    ~Letters() override { --door_.open; }

    void Interrupt() override { interrupted_ = true; }

    Step Advance(Turn& turn) override {
      if (turn.input.text().empty()) return Step::kRead;
      const char letter = turn.input.text()[0];
      const bool is_new = !std::exchange(started_, true);
      if (letter == 't') throw std::bad_alloc();
      if (letter == 'b') {  // Blocks its worker.
        ++door_.blocked;
        WaitUntil([&] { return interrupted_.load(); });
      }
      if (letter == 'y') {  // Never ends, but yields.
        if (is_new) ++door_.yielding;
        WaitUntil([&] { return turn.over(); });
        return Step::kYield;
      }
      if (letter == 'f') {  // Never stops writing.
        turn.output.append(Turn::kOutputBytes, 'f');
        door_.flooded_bytes += Turn::kOutputBytes;
        return Step::kYield;
      }
      if (is_new && (letter == 'i' || letter == 'o')) {  // Resumes in line, or on another thread.
        if (letter == 'i') peer_.Resume();
        if (letter == 'o') other_ = std::async(std::launch::async, [this] { peer_.Resume(); });
        return Step::kWait;
      }
      started_ = false;
      turn.input.Consume(1);
      turn.output += letter;
      return Step::kYield;
    }

   private:
    LetterDoor& door_;
    Peer& peer_;
    bool started_ = false;
    std::atomic<bool> interrupted_ = false;
    std::future<void> other_;
  };
};

class ThreadedNetwork : public testing::Test {
 protected:
  void Start(NetworkOptions options) {
    options.warn = [this](std::string_view) { ++warnings_; };
    network_.emplace(std::move(options), MemoryBudget(kMemoryBudgetMin));
    Must(network_->Listen({{}, 0, path_}, door_));
    network_->Start();
  }

  UnixClient Send(std::string_view letters) {
    UnixClient client = Must(UnixClient::Connect(path_));
    Must(client.Send(letters));
    return client;
  }

  // Fewer than `count` bytes, if the connection ends first.
  static std::string Receive(UnixClient& client, std::size_t count) {
    std::string text(count, '\0');
    for (std::size_t at = 0; at < count;) {
      const Result<std::size_t> got = client.Receive(std::span(text).subspan(at));
      if (!got) return text.substr(0, at);
      at += *got;
    }
    return text;
  }

  std::string Ask(std::string_view letters) {
    UnixClient client = Send(letters);
    return Receive(client, letters.size());
  }

  TemporaryFolder folder_;
  std::string path_ = folder_ / "socket";
  LetterDoor door_;
  std::atomic<int> warnings_ = 0;
  std::optional<Network> network_;
};

NetworkOptions WithWorkers(std::size_t count) {
  NetworkOptions options;
  options.workers = count;
  options.handshake_time_max = std::chrono::hours(1);
  return options;
}

TEST_F(ThreadedNetwork, ResumesOnceWhicheverComesFirst) {
  Start(WithWorkers(4));
  std::string letters;
  for (int i = 0; i < 200; ++i) letters += "ioox";
  std::vector<std::future<std::string>> replies(4);
  for (auto& reply : replies) reply = std::async(std::launch::async, [&] { return Ask(letters); });
  for (auto& reply : replies) EXPECT_EQ(reply.get(), letters);
}

TEST_F(ThreadedNetwork, AnswersWhileMoreRequestsRunThanThereAreWorkers) {
  Start(WithWorkers(2));
  std::vector<UnixClient> clients;
  for (const char* request : {"y", "b"}) {
    for (int i = 0; i < 5; ++i) clients.push_back(Send(request));
  }
  WaitUntil([&] { return door_.blocked == 5 && door_.yielding == 5; });
  EXPECT_EQ(Ask("x"), "x");
  clients.clear();
  WaitUntil([&] { return door_.open == 0; });
}

TEST_F(ThreadedNetwork, MakesOutputOnlyAsFastAsItIsTaken) {
  Start(WithWorkers(2));
  UnixClient reader = Send("f");
  constexpr std::size_t kTaken = 4 << 20;
  EXPECT_EQ(Receive(reader, kTaken).size(), kTaken);
  for (int i = 0; i < 200; ++i) ASSERT_EQ(Ask("x"), "x");
  EXPECT_LT(door_.flooded_bytes, 2 * kTaken);
}

TEST_F(ThreadedNetwork, StopsWhateverItsConnectionsAreDoing) {
  Start(WithWorkers(4));
  std::vector<UnixClient> clients;
  for (const char* request : {"", "y", "b", "f"}) clients.push_back(Send(request));
  WaitUntil([&] {
    return door_.open == 4 && door_.blocked == 1 && door_.yielding == 1 && door_.flooded_bytes > 0;
  });
  network_.reset();
  EXPECT_EQ(door_.open, 0);
  EXPECT_FALSE(std::filesystem::exists(path_));
}

TEST_F(ThreadedNetwork, ClosesOnlyTheConnectionThatRanOutOfMemory) {
  Start(WithWorkers(2));
  EXPECT_EQ(Ask("t"), "");
  EXPECT_EQ(warnings_, 1);
  EXPECT_EQ(Ask("x"), "x");
}

TEST_F(ThreadedNetwork, ReachesASocketAtALongPathAndKeepsItFromOthers) {
  path_ = folder_ / std::string(200, 'd');
  std::filesystem::create_directory(path_);
  path_ += "/socket";
  Start(WithWorkers(2));
  Network second(WithWorkers(1), MemoryBudget(kMemoryBudgetMin));
  EXPECT_TRUE(Fails(second.Listen({{}, 0, path_}, door_), ErrorCode::kSystem, "already in use"));
  EXPECT_EQ(Ask("x"), "x");
}

TEST(InputBuffer, GrowsWithItsContentsAndShrinksAfterThem) {
  InputBuffer input;
  std::string expected;
  for (char letter = 'a'; expected.size() < 4'000'000; ++letter) {
    const std::span<char> room = input.Room();
    EXPECT_LE(input.capacity(), 2 * expected.size() + (64 << 10));
    std::ranges::fill(room, letter);
    input.Filled(room.size());
    expected.append(room.size(), letter);
  }
  EXPECT_EQ(input.text(), expected);
  input.Consume(expected.size() - 3);
  input.Room();
  EXPECT_EQ(input.text(), expected.substr(expected.size() - 3));
  EXPECT_EQ(input.capacity(), 64 << 10);
}

}  // namespace
}  // namespace winnow
