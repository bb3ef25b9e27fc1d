add_executable(winnow_probe
  probe.cc api_probe.cc cold_probe.cc repeat_probe.cc rescoring_probe.cc sql_probe.cc)
target_link_libraries(winnow_probe PRIVATE winnow_cli)
