if(has_cuda)
  add_executable(textbook_heat textbook_heat.cu)
endif()
