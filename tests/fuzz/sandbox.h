// A server with no sockets, on a disk in memory that holds a few rows of every kind.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/door.h"
#include "store/store.h"
#include "support/test_runtime.h"
#include "watch/session_handle.h"

namespace winnow::fuzz {

// What goes wrong is thrown, as std::runtime_error.
class Sandbox {
 public:
  using Files = std::map<std::string, std::vector<std::byte>>;

  // A conversation that lasts longer than `patience` is interrupted, as if its client had gone.
  explicit Sandbox(Duration patience);
  ~Sandbox();

  // Sends `bytes` on a new connection, up to `piece` at a time, and gives all that came back.
  std::string Talk(Protocol door, std::string_view bytes, std::size_t piece = SIZE_MAX);
  // The same from another machine, to a server with the users of that real folder, if it is named.
  std::string TalkFromAfar(Protocol door, std::string_view bytes, const std::string& users = {});

  // Takes back all that has been written. If `checks`, the folder must first pass `winnow check`.
  void Reset(bool checks);

  [[nodiscard]] Store& store() { return *store_; }
  // The folder as it is at first.
  [[nodiscard]] const Files& files() const { return first_files_; }
  // Opens those in its place, until Reset(). A refusal is no fault.
  Result<void> Replace(const Files& files);
  // Closes the folder, and gives the faults that `winnow check` finds.
  std::vector<std::string> Check();

 private:
  struct Doors;

  void Fill();
  Result<void> Open();

  Duration patience_;
  TestRuntime runtime_;
  Files first_files_;
  std::unique_ptr<Store> store_;
  std::optional<Sequence> opened_at_;  // Unset if the folder is not the first one.
};

}  // namespace winnow::fuzz
