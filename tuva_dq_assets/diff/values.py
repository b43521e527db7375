from tuva_dq_assets.structural.values import MOMENTS, Form

__all__ = ["MOMENTS", "Form"]
