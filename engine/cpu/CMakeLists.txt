kernelpad_engine_module(cpu HOT)
