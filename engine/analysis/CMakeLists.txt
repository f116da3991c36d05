kernelpad_engine_module(analysis HOT)
