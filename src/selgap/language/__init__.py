"""Prompts, first-token logits and LoRA, with transformers and peft."""
